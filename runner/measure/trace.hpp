#pragma once

#include <optional>

#include "runner/device/device.hpp"

namespace runner {

struct Traced {
  // A typical pass, with times from the start of its first operation.
  Trace typical;
  // For their durations, the same operations one at a time. Empty if they ran so anyway, or if they are the user's, who
  // may have made them wait for each other.
  Trace alone;
};

// Throws PointError, also when the trace lacks an operation, since overlap would be wrong without it; and
// TraceUnavailable.
Traced trace_plan(Device& device, const Plan& plan);

// The time in which at least one of these ran.
double busy_us(Trace trace);

bool is_kernel(const TracedOperation& operation, const Plan& plan);
// A trace doesn't show prefetches, so it can't tell what overlapped them.
bool hides_transfers(const Plan& plan);

// The operations' summed durations over the time in which at least one ran. Nothing if none took time.
std::optional<double> overlap_of(const Trace& trace);

// The most kernels running at once.
int64_t concurrency_of(const Trace& trace, const Plan& plan);

}  // namespace runner
