#pragma once

#include <optional>

#include "runner/code/variants.hpp"
#include "runner/plan/plan.hpp"
#include "runner/space/space.hpp"

namespace runner {

// Counts every step as often as its loops run it, the loops themselves and steps ruled out by `if` included.
constexpr int64_t most_steps_in_a_plan = 500'000;

struct Planned {
  std::optional<Plan> plan;  // nothing after an error, or while it waits
  bool waiting = false;      // for code that isn't compiled yet
  std::vector<VariantUse> variants;
};

// Reports the errors of all the point's steps. Throws LimitError.
Planned build_plan(const Space& space, PointIndex point, CompiledVariants& code, Diagnostics& diagnostics);

}  // namespace runner
