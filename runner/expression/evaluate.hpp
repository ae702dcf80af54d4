// Evaluates a parsed expression whose names have been bound.
#pragma once

#include <optional>

#include "runner/expression/expr.hpp"

namespace runner {

// Supplies the values of an expression's names. This base class knows no names, and serves for constant expressions.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  virtual ~Scope() = default;

  // The value of a parameter, a `let`, a loop variable, a metric, a measured result or an `at` call.
  virtual Value resolve(const Expr& /*name*/) { return Unknown{}; }
};

// Evaluates an expression. Throws InputError.
//
// Only the chosen branch of a conditional is evaluated. If the condition is Unknown, both are, so that evaluating
// before anything is measured visits every `at` call that the real evaluation could.
Value evaluate(const Expr& expr, Scope& scope);

// Evaluates an expression that must be true or false. Empty if its value is Unknown.
std::optional<bool> evaluate_condition(const Expr& expr, Scope& scope);

}  // namespace runner
