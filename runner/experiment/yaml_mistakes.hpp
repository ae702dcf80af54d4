// Ways in which YAML reads a file differently from its author, found in the source text.
#pragma once

#include <optional>

#include "runner/support/diagnostics.hpp"

namespace runner {

// The offset after the quote that closes the one at `start`, if there is one.
std::optional<size_t> end_of_quoted(std::string_view text, size_t start);

// Inside [...] or {...}, YAML cuts `min(n, 8)` at the comma and `pool[i]` at the bracket. `scalar` is the first piece.
std::optional<InputError> find_cut_expression(Span scalar);

// Inside [...] or {...}: a scalar followed by a comma and three digits, as in 65,530.
std::optional<InputError> find_thousands_comma(Span scalar);

// A list item that is indented too far, or lacks the space after its '-', continues the value above it as a
// subtraction. `scalar` is the start of a plain value that takes more than one line.
std::optional<InputError> find_swallowed_item(Span scalar, bool in_list);

// `'a' == b`: outside [...] and {...}, text behind a value's closing quote.
std::optional<InputError> find_text_after_quote(Span text);

// The line of ``` that comes along when a file is copied from Markdown.
std::optional<InputError> find_code_fence(Span anywhere_in_line);

std::optional<InputError> find_tab_indentation(Span anywhere_in_line);

// Whether the text starts like one of YAML's own tags, such as !!str.
bool starts_standard_tag(std::string_view text);

// A `!` that starts a value in this line, other than such a tag.
std::optional<InputError> find_tag(Span anywhere_in_line);

InputError tag_error(Span tag);

}  // namespace runner
