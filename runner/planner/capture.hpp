// Checks that the steps of a `graph` can be captured by CUDA. Work in a stream that isn't part of the capture would run
// once, untimed, and be missing from the graph's time. Both functions throw InputError.
#pragma once

#include "runner/plan/plan.hpp"

namespace runner {

// Checks that every operation can be captured, and that every other stream forks from the capture stream and joins it
// again.
void check_capture(const Plan& plan, const Graph& graph);

// Checks that no event that a graph records is used outside graphs. Such an event is only an edge of the graph.
void check_graph_events(const Plan& plan);

}  // namespace runner
