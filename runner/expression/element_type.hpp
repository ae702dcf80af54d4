#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runner/support/text.hpp"

namespace runner {

// `bytes` is the type of a buffer declared by its size alone.
enum class ElementType : uint8_t { i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, bytes };

struct ElementTraits {
  std::string_view name;
  int64_t size;
  bool is_float;
  double lowest;
  double highest;
};

const ElementTraits& traits_of(ElementType type);

// By its own name or its C name, in any letter case.
std::optional<ElementType> find_element_type(std::string_view name);

Words element_type_names();

}  // namespace runner
