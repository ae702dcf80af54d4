// Checks that a plan can be timed with `clock: gpu`. That clock queues all the steps behind a "gate", a kernel that
// waits for the host to release it. If the host had to wait for the device before the last step was queued, the two
// would deadlock, so such plans are rejected.
#pragma once

#include "runner/plan/plan.hpp"
#include "runner/support/diagnostics.hpp"

namespace runner {

// The driver blocks the host once about a thousand calls are queued.
constexpr size_t most_calls_behind_gate = 900;

// Throws InputError at `step` if the operation would make the host wait for the device, or runs only on the CPU.
void check_gateable(const Plan& plan, const Operation::Action& action, Span step);
// Throws InputError at `clock` if the timed steps need more than `most_calls_behind_gate` calls.
void check_fits_behind_gate(const Plan& plan, Span clock);

// The number of untimed passes before sampling. With `clock: gpu`, a plan with host functions or graphs gets one even
// with `warmup: 0`, since they may load kernels on first use, which would deadlock behind the gate.
int64_t warm_up_passes(const Plan& plan);

// The streams of the timed steps, in the order of their first use.
std::vector<size_t> timed_streams(const Plan& plan);

}  // namespace runner
