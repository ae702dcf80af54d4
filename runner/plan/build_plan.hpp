#pragma once

#include <optional>

#include "runner/plan/plan.hpp"
#include "runner/plan/space.hpp"

namespace runner {

// Counts every step as often as its loops run it, the loops themselves and steps ruled out by `if` included.
constexpr int64_t most_steps_in_a_plan = 500'000;

// Reports the errors of all the point's steps, and then returns nothing. Throws LimitError.
std::optional<Plan> build_plan(const Space& space, PointIndex point, Diagnostics& diagnostics);

}  // namespace runner
