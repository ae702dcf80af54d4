// Works around escapes in double-quoted strings that JSON and YAML libraries write, but that yaml-cpp gets wrong.
#pragma once

#include <string>

namespace runner {

// Rewrites each surrogate pair between `offset` and the closing quote in a form that yaml-cpp accepts, without changing
// the text's length. JSON writes a character above U+FFFF, such as an emoji, as such a pair: \ud83d\ude80. Returns
// false if there is no pair at `offset`.
bool join_surrogate_pairs(std::string& text, size_t offset);

// Repairs a parsed value that had \_ or \N in it. yaml-cpp turns those escapes into Latin-1 bytes, not UTF-8.
std::string with_escapes_as_utf8(std::string value);

}  // namespace runner
