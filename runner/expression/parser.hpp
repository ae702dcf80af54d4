#pragma once

#include "runner/expression/expr.hpp"
#include "runner/expression/lexer.hpp"

namespace runner {

// Text that parses, but most likely not as its author meant it.
struct AmbiguousExpression : InputError {
  using InputError::InputError;
};

// Python's grammar and precedence, with `^` as a second spelling of `**`. Throws InputError.
Expr parse_expression(const ExpressionText& input);

// The words that can't be names. `in` can: it is a common name for a buffer, and never starts an operand otherwise.
bool is_expression_keyword(std::string_view word);

}  // namespace runner
