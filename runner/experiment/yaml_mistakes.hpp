// Recognises common mistakes, where YAML reads a file differently from how its author meant it. Each find_ function
// looks at the source text, and returns an error that explains the mistake if it is there.
#pragma once

#include <optional>

#include "runner/support/diagnostics.hpp"

namespace runner {

// The offset just past the quote that closes the one at `start`. Empty if it is never closed.
std::optional<size_t> end_of_quoted(std::string_view text, size_t start);

// Finds an unquoted expression inside [...] or {...}, where YAML splits `min(n, 8)` at the comma and `pool[i]` at the
// bracket. `scalar` is the first piece.
std::optional<InputError> find_cut_expression(Span scalar);

// Finds a number such as 65,530 inside [...] or {...}, which YAML reads as two.
std::optional<InputError> find_thousands_comma(Span scalar);

// Finds a list item that is indented too far or lacks the space after its '-'. YAML appends it to the value above,
// where it reads as a subtraction. `scalar` is the start of an unquoted value that spans several lines.
std::optional<InputError> find_swallowed_item(Span scalar, bool in_list);

// Finds text after a value's closing quote, as in `'a' == b`, outside [...] and {...}.
std::optional<InputError> find_text_after_quote(Span text);

// Finds the ``` line that comes along when a file is copied from Markdown.
std::optional<InputError> find_code_fence(Span anywhere_in_line);

std::optional<InputError> find_tab_indentation(Span anywhere_in_line);

// Whether the text starts like one of YAML's own tags, such as !!str.
bool starts_standard_tag(std::string_view text);

// Finds a value in this line that starts with `!`, which YAML takes for a tag. Standard tags are allowed.
std::optional<InputError> find_tag(Span anywhere_in_line);

InputError tag_error(Span tag);

}  // namespace runner
