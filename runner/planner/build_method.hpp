#pragma once

#include "runner/plan/plan.hpp"
#include "runner/space/point_scope.hpp"

namespace runner {

// `measure` at one point, with its defaults. Throws InputError.
Method build_method(PointScope& scope, Diagnostics& diagnostics);

// `process` at one point. Throws InputError.
void build_process(PointScope& scope, Plan& plan);

}  // namespace runner
