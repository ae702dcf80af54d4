// Traces a point: makes a few passes under the tracer, and keeps a typical one.
#pragma once

#include <optional>

#include "runner/device/device.hpp"

namespace runner {

struct Traced {
  // A typical pass, with times from the start of its first operation.
  Timeline typical;
  // The same steps issued one at a time, which shows how long each takes alone. It is empty if they ran one at a time
  // anyway, or if they run the user's code, in which one kernel may wait for another.
  Timeline alone;
  // What pinned memory would reach. It is set only if the plan copies pageable memory across the bus.
  std::optional<BusRates> bus_rates;
};

// `usual_us` is the point's median on the clock `gpu` if it has that, and otherwise on `wall`. It saves passes.
//
// Throws TraceUnavailable, and PointError. An operation that is missing from the trace is such an error, since the
// overlap would be wrong without it.
Traced trace_plan(Device& device, const Plan& plan, std::optional<double> usual_us = std::nullopt);

// Whether the steps include a prefetch. A trace doesn't show prefetches, so it can't tell what overlapped them.
bool hides_transfers(const Plan& plan);

}  // namespace runner
