// Builds the Plan for one point: evaluates its expressions, unrolls its loops, and checks the result.
#pragma once

#include <optional>

#include "runner/code/variants.hpp"
#include "runner/plan/plan.hpp"
#include "runner/space/space.hpp"

namespace runner {

// The limit on the steps that planning one point may visit. A step counts each time that a loop repeats it. Loops
// themselves count too, and so do steps whose `if` is false.
constexpr int64_t most_steps_in_a_plan = 500'000;

// The result of planning one point.
struct Planned {
  std::optional<Plan> plan;  // empty after an error, or while `waiting`
  bool waiting = false;      // it needs code that isn't compiled yet; plan it again afterwards
  std::vector<VariantUse> variants;
};

// Plans a point, and reports the errors in all of its steps. Throws LimitError.
Planned build_plan(const Space& space, PointIndex point, CompiledVariants& code, Diagnostics& diagnostics);

}  // namespace runner
