// Fast, non-cryptographic hashes (XXH3) for cache keys and for noticing that an input has changed.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace runner {

// The hash of some bytes, as sixteen hexadecimal digits.
std::string hash_text(std::string_view bytes);

// The same hash of a file's contents, which are read in pieces. Empty if it can't be read or isn't a regular file.
std::optional<std::string> hash_file(const std::string& path);

}  // namespace runner
