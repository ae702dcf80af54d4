// What CUDA can capture into a graph. Work in a stream that isn't part of the capture would run once, untimed, and the
// graph's time would be without it. Both functions throw InputError.
#pragma once

#include "runner/plan/plan.hpp"

namespace runner {

// Each operation can be captured, and each stream forks from the capture stream and joins it again.
void check_capture(const Plan& plan, const Graph& graph);

// An event inside a graph is only an edge of it, and nothing outside can wait for it.
void check_graph_events(const Plan& plan);

}  // namespace runner
