// The arithmetic and comparison operators of expressions. An Unknown operand gives an Unknown result.
#pragma once

#include "runner/expression/expr.hpp"

namespace runner {

// Applies an arithmetic or bitwise operator. Integer arithmetic is exact. Overflow, division by zero and results that
// aren't finite throw InputError at `span`.
Value calculate(Operator meaning, const Value& left, const Value& right, Span span);

// Applies a comparison operator. Comparing a word with a number is false for `==` and an error for `<`.
Value compare(Operator meaning, const Value& left, const Value& right, Span span);

}  // namespace runner
