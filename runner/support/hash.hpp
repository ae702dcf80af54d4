#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace runner {

// Sixteen hexadecimal digits.
std::string hash_text(std::string_view bytes);

// The same for a file's contents, which are read in pieces. Nothing if it can't be read, or is no regular file.
std::optional<std::string> hash_file(const std::string& path);

}  // namespace runner
