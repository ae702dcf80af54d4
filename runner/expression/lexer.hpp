#pragma once

#include <string_view>
#include <vector>

#include "runner/expression/expr.hpp"

namespace runner {

// An expression's text, and where it stands in its source.
struct ExpressionText {
  std::string_view text;
  Span span;

  // Escapes and folded lines make the text differ from the source. A part is then located by the whole.
  [[nodiscard]] Span locate(size_t offset, size_t length) const {
    return span.length == text.size() ? Span{span.source, span.offset + offset, length} : span;
  }
};

struct Token {
  enum class Kind : uint8_t { literal, name, symbol, end };
  Kind kind = Kind::end;
  std::string_view text;
  Span span;
  Value value;
  Unit unit = Unit::none;
  Notation notation = Notation::plain;
};

constexpr size_t most_tokens = 1000;

// The last token is `end`. Throws InputError.
std::vector<Token> tokenize(const ExpressionText& input);

// Reads the number, with its unit, or the shape that starts at `start`.
Token read_number(const ExpressionText& input, size_t start);

// "65,530" is one number to some people and two to YAML. `after` may go on past its digits.
bool splits_thousands(std::string_view before, std::string_view after);
std::string ambiguous_comma_message(std::string_view before, std::string_view after);

}  // namespace runner
