#pragma once

#include <optional>

#include "runner/expression/expr.hpp"

namespace runner {

// Gives bound names their values. This base has none, and serves for constant expressions.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  virtual ~Scope() = default;

  // For a parameter, let, loop variable, metric, result or `at`.
  virtual Value resolve(const Expr& /*name*/) { return Unknown{}; }
};

// Throws InputError. A branch that is ruled out is not evaluated; under an unknown condition both branches are, so
// that a pass with no results yet meets every `at` that the real pass can.
Value evaluate(const Expr& expr, Scope& scope);

// Nothing if the condition is Unknown.
std::optional<bool> evaluate_condition(const Expr& expr, Scope& scope);

}  // namespace runner
