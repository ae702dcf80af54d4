// Finds what an expression depends on.
#pragma once

#include <functional>

#include "runner/experiment/experiment.hpp"

namespace runner {

// Visits every node of an expression, and of each `let` and metric that it uses, directly or not.
void for_each_use(const Experiment& experiment, const Expr& root, const std::function<void(const Expr&)>& visit);

}  // namespace runner
