#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "runner/code/code.hpp"

namespace runner {

// Throws CompileError where the bytes end too soon.
template <class Plain>
Plain read_at(std::string_view bytes, size_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Plain))
    throw CompileError("the binary is damaged or cut short");
  Plain value{};
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// The sections and symbols of a cubin or a shared object. It points into the bytes that it is given.
struct Elf {
  struct Section {
    std::string name;
    uint64_t size = 0;
    std::string_view bytes;  // empty for one that takes no room in the file
  };
  struct Symbol {
    std::string name;
    bool is_function = false;
    bool is_data = false;
    uint8_t other = 0;
    uint64_t size = 0;
    std::string section;
    std::string_view bytes;
  };

  // Throws CompileError.
  explicit Elf(std::string_view binary);

  // An empty one if there is none.
  [[nodiscard]] Section section(std::string_view name) const;
  [[nodiscard]] const Symbol& symbol(std::string_view name) const;
  // Of a shared library. Empty if it has none.
  [[nodiscard]] std::string soname() const;

  bool is_cubin = false;
  bool is_relocatable = false;  // it has yet to be linked
  int64_t architecture = 0;     // of a cubin: 90 for sm_90
  std::vector<Section> sections;
  std::vector<Symbol> symbols;
};

}  // namespace runner
