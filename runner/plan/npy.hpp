#pragma once

#include <string>

#include "runner/expression/element_type.hpp"

namespace runner {

// Elements in a file, one after the other.
struct ArrayFile {
  std::string path;
  int64_t offset_bytes = 0;
  ElementType type = ElementType::bytes;
  int64_t count = 0;
};

// From the header of NumPy's format, versions 1 to 3. Throws std::runtime_error.
ArrayFile open_npy(const std::string& path);

// Throws std::runtime_error if the file ends too soon.
std::string read_elements(const ArrayFile& file, int64_t first, int64_t count);

}  // namespace runner
