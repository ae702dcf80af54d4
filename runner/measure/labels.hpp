// Puts a timeline into the experiment's terms. A tracer knows kernels by their symbols and streams by numbers, while
// the user knows the names in the file.
#pragma once

#include "runner/plan/plan.hpp"
#include "runner/timeline/timeline.hpp"

namespace runner {

// Gives the work the plan's names for kernels, buffers and streams, and joins the pieces into which the driver splits a
// copy. Throws PointError if a step's work is missing.
void label_with_steps(const Plan& plan, Timeline& timeline);

// The launch, copy, set or call that this work comes from, inside its graph if that is known. Null if it has no step.
const Operation* operation_of(const Plan& plan, const DeviceWork& work);

}  // namespace runner
