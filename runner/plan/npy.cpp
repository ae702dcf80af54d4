#include "runner/plan/npy.hpp"

#include <array>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include <fmt/format.h>

namespace runner {
namespace {

// The text after a key in the header, which is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape':
// (3, 4), }
std::string_view text_after(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw std::runtime_error(fmt::format("its header has no '{}'", key));
  return trimmed(header.substr(colon + 1));
}

// The element type's code, such as <f4. A list or a tuple there would describe records or sub-arrays, which are
// rejected.
std::string descr_in(std::string_view header) {
  const std::string_view text = text_after(header, "descr");
  if (text.starts_with('\'') || text.starts_with('"')) return std::string(text.substr(1, text.find(text[0], 1) - 1));
  throw std::runtime_error(
      "its type is a record, not a plain integer or float; save one field of it, or a view() of a plain type");
}

bool is_in_fortran_order(std::string_view header) {
  const std::string_view text = text_after(header, "fortran_order");
  if (text.starts_with("True") || text.starts_with("False")) return text.starts_with("True");
  throw std::runtime_error("its header is damaged");
}

// The extents of the array. Python 2 wrote an L after each number.
Words shape_in(std::string_view header) {
  const std::string_view text = text_after(header, "shape");
  if (!text.starts_with('(')) throw std::runtime_error("its shape is damaged");
  return split(text.substr(1, text.find(')') - 1), " ,L");
}

ElementType type_of_descr(const std::string& descr) {
  constexpr std::array<std::pair<std::string_view, ElementType>, 12> types{{{"i1", ElementType::i8},
                                                                            {"i2", ElementType::i16},
                                                                            {"i4", ElementType::i32},
                                                                            {"i8", ElementType::i64},
                                                                            {"u1", ElementType::u8},
                                                                            {"u2", ElementType::u16},
                                                                            {"u4", ElementType::u32},
                                                                            {"u8", ElementType::u64},
                                                                            {"f2", ElementType::f16},
                                                                            {"f4", ElementType::f32},
                                                                            {"f8", ElementType::f64},
                                                                            {"b1", ElementType::u8}}};
  if (descr.starts_with('>'))
    throw std::runtime_error("it is big-endian; save it with astype() of a little-endian type");
  for (const auto& [code, type] : types) {
    if (descr.find_first_of("<|=") == 0 && descr.substr(1) == code) return type;
  }
  throw std::runtime_error(fmt::format("its type, '{}', isn't a plain integer or float", descr));
}

int64_t count_of_shape(const Words& shape, bool fortran_order) {
  int64_t count = 1;
  for (const std::string& word : shape) {
    int64_t extent = -1;
    if (std::from_chars(word.data(), word.data() + word.size(), extent).ptr != word.data() + word.size()) extent = -1;
    if (fortran_order && count > 1 && extent > 1) {
      throw std::runtime_error("it is in Fortran order; save numpy.ascontiguousarray() of it, or its transpose");
    }
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count)) throw std::runtime_error("its shape is damaged");
  }
  return count;
}

}  // namespace

ArrayFile open_npy(const std::string& path) {
  constexpr int64_t longest_header = 1 << 16;
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(fmt::format("it can't be read: {}", std::strerror(errno)));
  std::array<char, 8> start{};
  if (!file.read(start.data(), start.size()) ||
      !std::string_view(start.data(), start.size()).starts_with("\x93NUMPY")) {
    throw std::runtime_error("it isn't a .npy file, as numpy.save() writes one");
  }
  if (start[6] < 1 || start[6] > 3)
    throw std::runtime_error(fmt::format("it has version {:d} of NumPy's format, and 1 to 3 are known", start[6]));
  uint32_t length = 0;
  file.read(reinterpret_cast<char*>(&length), start[6] == 1 ? 2 : 4);
  std::string header(std::min<size_t>(length, longest_header), '\0');
  if (!file.read(header.data(), std::ssize(header)) || length > longest_header)
    throw std::runtime_error("its header is damaged");

  const ElementType type = type_of_descr(descr_in(header));
  const int64_t count = count_of_shape(shape_in(header), is_in_fortran_order(header));
  const int64_t offset = file.tellg();
  if ((static_cast<int64_t>(std::filesystem::file_size(path)) - offset) / traits_of(type).size < count) {
    throw std::runtime_error("it is cut short");
  }
  return {path, offset, type, count};
}

void read_elements(std::istream& stream, const ArrayFile& file, int64_t first, std::string& bytes) {
  if (!stream.seekg(file.offset_bytes + first * traits_of(file.type).size).read(bytes.data(), std::ssize(bytes)))
    throw std::runtime_error(file.path + " can't be read to its end");
}

std::string read_elements(const ArrayFile& file, int64_t first, int64_t count) {
  std::string bytes(static_cast<size_t>(count * traits_of(file.type).size), '\0');
  std::ifstream stream(file.path, std::ios::binary);
  read_elements(stream, file, first, bytes);
  return bytes;
}

}  // namespace runner
