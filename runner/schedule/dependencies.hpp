#pragma once

#include "runner/schedule/accesses.hpp"
#include "runner/schedule/order.hpp"

namespace runner {

// Two steps that touch the same bytes, one of them writing, and that nothing orders.
struct Race {
  size_t earlier = 0;
  size_t later = 0;
  Access first, second;
};

struct Dependencies {
  Precedence precedence;
  // For each step, the steps that it has to follow because of what they touch, and does.
  Edges data;
  // One for each pair of steps in the file, where it is certain.
  std::vector<Race> races;
};

// Nothing for steps so many and so tangled that it would take long.
std::optional<Dependencies> dependencies_of(const Plan& plan, const Operations& steps);

}  // namespace runner
