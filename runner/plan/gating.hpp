// `clock: gpu` queues all the steps behind a kernel that waits for the host. Whatever makes the host wait for the
// device before the last step is queued would deadlock with it, and is refused here. Both throw InputError.
#pragma once

#include "runner/plan/plan.hpp"
#include "runner/support/diagnostics.hpp"

namespace runner {

// The driver blocks the host when about a thousand calls are queued.
constexpr size_t most_calls_behind_gate = 900;

void check_gateable(const Plan& plan, const Operation::Action& action, Span step);
void check_fits_behind_gate(const Plan& plan, Span clock);

// A function or a graph may load kernels on first use, so behind the gate it gets a pass even with `warmup: 0`.
int64_t warm_up_passes(const Plan& plan);

// The streams of the timed steps, in the order of their first use.
std::vector<size_t> timed_streams(const Plan& plan);

}  // namespace runner
