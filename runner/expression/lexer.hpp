// Splits the text of an expression into tokens.
#pragma once

#include <string_view>
#include <vector>

#include "runner/expression/expr.hpp"

namespace runner {

// The text of an expression, and its position in the file or option that it came from.
struct ExpressionText {
  std::string_view text;
  Span span;

  // The position of a part of the text. If YAML escapes or folded lines make the text differ from the source, offsets
  // don't carry over, so this returns the position of the whole expression.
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

// Splits an expression into tokens, the last of which has kind `end`. Throws InputError.
std::vector<Token> tokenize(const ExpressionText& input);

// Reads the number (with its unit, if any) or the shape that begins at offset `start`.
Token read_number(const ExpressionText& input, size_t start);

// Whether a comma between these two texts looks like a thousands separator. "65,530" is one number to some people, but
// two to YAML. `after` may have more text behind its digits.
bool splits_thousands(std::string_view before, std::string_view after);
std::string ambiguous_comma_message(std::string_view before, std::string_view after);

}  // namespace runner
