// Escapes in double quotes that JSON and YAML libraries write, and that yaml-cpp gets wrong.
#pragma once

#include <string>

namespace runner {

// JSON writes a character past U+FFFF, such as an emoji, as two escapes: \ud83d\ude80. yaml-cpp refuses the first.
// This rewrites each such pair, from `offset` to the closing quote, in a form that it reads. All offsets in the text
// stay the same. Returns false if there is no pair at `offset`.
bool join_surrogate_pairs(std::string& text, size_t offset);

// yaml-cpp reads \_ and \N as single bytes of Latin-1. This makes them UTF-8, like the rest of the value.
std::string with_escapes_as_utf8(std::string value);

}  // namespace runner
