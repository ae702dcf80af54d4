#include "runner/experiment/yaml_escapes.hpp"

#include <charconv>
#include <optional>

#include <fmt/format.h>
#include <utf8.h>

namespace runner {
namespace {

constexpr size_t escape_bytes = 6;  // \ud83d

// The ten data bits of the surrogate escape at `offset`. Empty if there is none in the range that starts at `first`.
std::optional<uint32_t> surrogate_at(std::string_view text, size_t offset, uint32_t first) {
  if (offset + escape_bytes > text.size() || text.substr(offset, 2) != "\\u") return std::nullopt;
  const std::string_view digits = text.substr(offset + 2, 4);
  uint32_t code = 0;
  std::from_chars(digits.begin(), digits.end(), code, 16);
  return code >= first && code < first + 0x400 ? std::optional(code - first) : std::nullopt;
}

bool join_pair_at(std::string& text, size_t offset) {
  const auto high = surrogate_at(text, offset, 0xD800);
  const auto low = surrogate_at(text, offset + escape_bytes, 0xDC00);
  if (!high || !low) return false;
  // The escaped line break adds nothing to the string. It only pads the replacement to the original length.
  text.replace(offset, 2 * escape_bytes, fmt::format("\\\n\\U{:08X}", 0x10000 + (*high << 10U) + *low));
  return true;
}

}  // namespace

bool join_surrogate_pairs(std::string& text, size_t offset) {
  if (!join_pair_at(text, offset)) return false;
  for (size_t i = offset; i < text.size() && text[i] != '"'; i += text[i] == '\\' ? 2 : 1) join_pair_at(text, i);
  return true;
}

std::string with_escapes_as_utf8(std::string value) {
  // The file itself is valid UTF-8, so any other byte comes from one of those escapes.
  for (auto byte = value.begin(); (byte = utf8::find_invalid(byte, value.end())) != value.end();)
    byte = value.insert(byte, '\xC2') + 2;
  return value;
}

}  // namespace runner
