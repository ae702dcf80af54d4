#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace runner {

using Words = std::vector<std::string>;

// These work on ASCII and leave other bytes alone, whatever the locale.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_name_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_utf8_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }
std::string lowercase(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string_view trimmed(std::string_view text);

// Whether the text matches [A-Za-z][A-Za-z0-9_]*.
bool is_name(std::string_view text);

// Code points in UTF-8 text.
size_t character_count(std::string_view text);

// The start of the character that holds this byte, or the end of the text.
size_t character_start(std::string_view text, size_t offset);

// Each sequence of bytes that isn't UTF-8 becomes U+FFFD.
std::string valid_utf8(std::string_view text);

// Control characters become spaces, so that users' text can't steer a terminal or break a row.
std::string printable(std::string_view text);

// Quoted, if a shell would need that.
std::string shell_word(const std::string& word);

bool contains(const Words& words, std::string_view word);
std::string joined(const Words& words, std::string_view separator = ", ");

// Without empty pieces. Any of the characters in `separators` ends one.
Words split(std::string_view text, std::string_view separators);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// A C++ symbol as its source would spell it. Any other is returned as it is.
std::string demangled(const std::string& symbol);

// "1 point", "2 points".
std::string counted(int64_t count, std::string_view noun);

// "line 7", "lines 7, 9 and 12".
std::string line_list(const std::set<int64_t>& lines);

// "; did you mean 'x'?" when a candidate is a likely correction, else nothing.
std::string did_you_mean(std::string_view word, const Words& candidates);

// The same, but when no candidate is close: "; expected one of: a, b".
std::string suggestion_or_choices(std::string_view word, const Words& candidates);

}  // namespace runner
