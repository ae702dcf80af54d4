// Builders for the steps that become one operation each, independently of other steps. All of them throw InputError.
#pragma once

#include "runner/planner/point_code.hpp"

namespace runner {

// These two also throw StepLeftOut.
Launch build_launch(const LaunchStep& step, Resources& resources, PointCode& code);
HostCall build_call(const CallStep& step, Resources& resources, PointCode& code, Diagnostics& diagnostics);

Copy build_copy(const CopyStep& step, Span span, Resources& resources);
Set build_set(const SetStep& step, Resources& resources);
Prefetch build_prefetch(const PrefetchStep& step, Resources& resources);
Allocation build_allocation(const AllocStep& step, Resources& resources);

}  // namespace runner
