#include "runner/experiment/yaml_mistakes.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/expression/lexer.hpp"
#include "runner/support/text.hpp"

namespace runner {
namespace {

Span in_line(Span anywhere_in_line, size_t index, size_t length) {
  return {anywhere_in_line.source, anywhere_in_line.source->line_start(anywhere_in_line.offset) + index, length};
}

}  // namespace

std::optional<size_t> end_of_quoted(std::string_view text, size_t start) {
  const char quote = text[start];
  for (size_t i = start + 1; i < text.size(); ++i) {
    const bool escape = quote == '"' ? text[i] == '\\' : text.substr(i, 2) == "''";
    if (escape) {
      ++i;
    } else if (text[i] == quote) {
      return i + 1;
    }
  }
  return std::nullopt;
}

std::optional<InputError> find_cut_expression(Span scalar) {
  constexpr size_t longest_expression = 1000;
  const std::string_view rest = std::string_view(scalar.source->text()).substr(scalar.offset, longest_expression);
  size_t end = 0;
  int depth = 0;
  for (; end < rest.size() && std::string_view("{}\r\n#").find(rest[end]) == std::string_view::npos; ++end) {
    const char c = rest[end];
    if (depth == 0 && (c == ',' || c == ']' || c == ':')) break;
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
  }
  const std::string_view meant = trimmed(rest.substr(0, end));
  if (depth != 0 || meant.size() <= scalar.length) return std::nullopt;
  return InputError(
      {scalar.source, scalar.offset, meant.size()},
      fmt::format("inside [...] or {{...}}, an expression with a comma or brackets needs quotes: \"{}\"", meant));
}

std::optional<InputError> find_thousands_comma(Span scalar) {
  const std::string_view text = scalar.text();
  size_t first = text.size();
  while (first > 0 && is_digit(text[first - 1])) --first;
  const std::string_view before = text.substr(first);
  const bool part_of_a_word = first > 0 && (is_name_character(text[first - 1]) || text[first - 1] == '.');
  const std::string_view next = std::string_view(scalar.source->text()).substr(scalar.offset + scalar.length, 5);
  if (part_of_a_word || !next.starts_with(',') || !splits_thousands(before, next.substr(1))) return std::nullopt;
  return InputError({scalar.source, scalar.offset + first, before.size() + 4},
                    ambiguous_comma_message(before, next.substr(1, 3)));
}

std::optional<InputError> find_swallowed_item(Span scalar, bool in_list) {
  const std::string& text = scalar.source->text();
  const size_t next = text.find_first_not_of(" \t\r\n", text.find('\n', scalar.offset));
  if (next == std::string::npos || text[next] != '-' || (text[next + 1] != ' ' && !is_digit(text[next + 1])))
    return std::nullopt;
  if (!in_list && text[scalar.offset] != '-') return std::nullopt;
  return InputError({scalar.source, next, 1},
                    "YAML joins this to the line above, as a subtraction; a list's items start with '- ' in one "
                    "column, and a subtraction's '-' goes at the end of its first line");
}

std::optional<InputError> find_text_after_quote(Span text) {
  const std::string_view before = trimmed(in_line(text, 0, text.offset - text.source->line_start(text.offset)).text());
  if (!before.ends_with('"') && !before.ends_with('\'')) return std::nullopt;
  return InputError(text,
                    "a YAML value that starts with a quote ends at the next quote; put the whole value in the "
                    "other kind of quotes");
}

std::optional<InputError> find_code_fence(Span anywhere_in_line) {
  if (!anywhere_in_line.source->line_text(anywhere_in_line.offset).starts_with("```")) return std::nullopt;
  return InputError(in_line(anywhere_in_line, 0, 3), "this is Markdown's code fence, not YAML; remove the line");
}

std::optional<InputError> find_tab_indentation(Span anywhere_in_line) {
  const std::string_view line = anywhere_in_line.source->line_text(anywhere_in_line.offset);
  const size_t tab = line.substr(0, line.find_first_not_of(" \t")).find('\t');
  if (tab == std::string_view::npos) return std::nullopt;
  return InputError(in_line(anywhere_in_line, tab, 1), "a tab is used as indentation; YAML allows only spaces there");
}

bool starts_standard_tag(std::string_view text) {
  return (text.starts_with("!!") && text.size() > 2 && is_letter(text[2])) || text.starts_with("!<tag:");
}

std::optional<InputError> find_tag(Span anywhere_in_line) {
  const std::string_view line = anywhere_in_line.source->line_text(anywhere_in_line.offset);
  const size_t mark = line.substr(0, line.find('#')).find('!');
  if (mark == std::string_view::npos || starts_standard_tag(line.substr(mark))) return std::nullopt;
  const std::string_view before = trimmed(line.substr(0, mark));
  if (!before.empty() && std::string_view(":-,[").find(before.back()) == std::string_view::npos) return std::nullopt;
  return tag_error(in_line(anywhere_in_line, mark, 1));
}

InputError tag_error(Span tag) {
  const std::string_view rest = std::string_view(tag.source->text()).substr(tag.offset);
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n"));
  if (starts_standard_tag(rest)) {
    return {{tag.source, tag.offset, word.size()},
            fmt::format("an experiment can't have the YAML tag {}; write the value without it", word)};
  }
  return {tag,
          "YAML takes '!' for a tag, and experiments have no tags of their own; quote text that starts with '!', and "
          "to negate a condition, write 'not'"};
}

}  // namespace runner
