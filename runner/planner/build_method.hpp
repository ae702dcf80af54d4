// Evaluates the `measure` and `process` sections at one point.
#pragma once

#include "runner/plan/plan.hpp"
#include "runner/space/point_scope.hpp"

namespace runner {

// Evaluates `measure`, and fills in its defaults. Throws InputError.
Method build_method(PointScope& scope, Diagnostics& diagnostics);

// Evaluates `process`, and stores the settings in the plan. Throws InputError.
void build_process(PointScope& scope, Plan& plan);

}  // namespace runner
