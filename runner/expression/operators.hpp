#pragma once

#include "runner/expression/expr.hpp"

namespace runner {

// Whole numbers stay exact: overflow, division by zero and results that aren't finite throw InputError at `span`.
Value calculate(Operator meaning, const Value& left, const Value& right, Span span);

// A boolean, or Unknown. Comparing a word with a number is false for `==` and an error for `<`.
Value compare(Operator meaning, const Value& left, const Value& right, Span span);

}  // namespace runner
