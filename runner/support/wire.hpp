// Serializes structs to bytes, for messages to the worker, for the compile cache and for hashing. The format has no
// version and isn't portable between machines.
#pragma once

#include <sstream>

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

// Defines the serialization of a struct, given the names of all its fields. The structured binding fails to compile if
// a field is left out, which would otherwise give unequal values the same hash.
#define RUNNER_WIRE_FIELDS(Type, ...)            \
  template <class Archive>                       \
  void serialize(Archive& archive, Type& self) { \
    auto& [__VA_ARGS__] = self;                  \
    archive(__VA_ARGS__);                        \
  }

namespace runner {

template <class... Values>
std::string to_wire(const Values&... values) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(values...);
  return std::move(stream).str();
}

template <class Value>
Value from_wire(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  Value value;
  cereal::BinaryInputArchive{stream}(value);
  return value;
}

}  // namespace runner
