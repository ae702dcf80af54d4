#pragma once

#include <optional>

#include "runner/device/device.hpp"

namespace runner {

// A typical pass of the plan, with times from the start of its first operation. Throws PointError, also when the
// trace lacks an operation, since overlap would be wrong without it; and TraceUnavailable.
Trace trace_plan(Device& device, const Plan& plan);

bool is_kernel(const TracedOperation& operation, const Plan& plan);
// A trace doesn't show prefetches, so it can't tell what overlapped them.
bool hides_transfers(const Plan& plan);

// The operations' summed durations over the time in which at least one ran. Nothing if none took time.
std::optional<double> overlap_of(const Trace& trace);

// The most kernels running at once.
int64_t concurrency_of(const Trace& trace, const Plan& plan);

}  // namespace runner
