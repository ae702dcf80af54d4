// The ideal time of a point: how long its work would take if only its data and the GPU's engines held it back.
#pragma once

#include <set>

#include "runner/diagnose/evidence.hpp"

namespace runner {

// It is a lower bound for every remedy. `shortened` are the steps whose own work a remedy would shorten by an unknown
// amount. The result is empty if those take a notable time, if the clock is a mark or an elapsed time, or if some of
// the work isn't in the trace.
std::optional<double> ideal_us(const Evidence& evidence, const std::set<StepId>& shortened);

}  // namespace runner
