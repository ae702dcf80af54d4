#pragma once

#include "runner/diagnose/evidence.hpp"
#include "runner/schedule/placement.hpp"

namespace runner {

// The engine that a step needs, and its share of it.
Cost demand_of(const Evidence& evidence, size_t step);

// The time that the traced operations would take if only what they touch and the device's engines held them back.
// Nothing if the clock is a mark or an elapsed time, or if some of the work isn't in the trace.
std::optional<double> ideal_us(const Evidence& evidence);

}  // namespace runner
