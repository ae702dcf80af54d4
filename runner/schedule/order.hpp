#pragma once

#include <vector>

#include "runner/plan/plan.hpp"

namespace runner {

// For each of the steps, which are the plan's timed ones or a graph's, the earlier steps that CUDA finishes before it
// starts or, for a `sync`, before it returns. Only direct predecessors are listed. That a step is issued after a `sync`
// returns is left to the caller.
std::vector<std::vector<size_t>> predecessors(const Plan& plan, const Operations& steps);

}  // namespace runner
