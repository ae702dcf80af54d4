// Parses the text of an expression into a syntax tree.
#pragma once

#include "runner/expression/expr.hpp"
#include "runner/expression/lexer.hpp"

namespace runner {

// The text is valid, but probably doesn't mean what its author intended, as in `max(1,000, n)`.
struct AmbiguousExpression : InputError {
  using InputError::InputError;
};

// Parses with Python's grammar and precedence, and `^` as a second spelling of `**`. Throws InputError.
Expr parse_expression(const ExpressionText& input);

// Whether a word is reserved, and so can't be a name. `in` isn't reserved: it is a common name for a buffer, and the
// operator `in` never appears where an operand could start.
bool is_expression_keyword(std::string_view word);

}  // namespace runner
