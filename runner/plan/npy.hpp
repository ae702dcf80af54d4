// Reads arrays from NumPy's .npy files, for fills and for verification.
#pragma once

#include <iosfwd>
#include <string>

#include "runner/expression/element_type.hpp"

namespace runner {

// A contiguous array of elements at an offset in a file.
struct ArrayFile {
  std::string path;
  int64_t offset_bytes = 0;
  ElementType type = ElementType::bytes;
  int64_t count = 0;
};

// Reads the header of a .npy file, of format version 1 to 3. Throws std::runtime_error.
ArrayFile open_npy(const std::string& path);

// The bytes of elements [first, first + count). Throws std::runtime_error if the file ends too soon.
std::string read_elements(const ArrayFile& file, int64_t first, int64_t count);
// The same for many pieces: it reads from an open stream, as much as `bytes` holds.
void read_elements(std::istream& stream, const ArrayFile& file, int64_t first, std::string& bytes);

}  // namespace runner
