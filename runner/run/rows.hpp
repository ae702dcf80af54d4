// A sweep's points, measurements and traces as the store's rows.
#pragma once

#include "runner/diagnose/finding.hpp"
#include "runner/measure/measure.hpp"
#include "runner/planner/sweep.hpp"
#include "runner/store/records.hpp"

namespace runner {

// Sorted keys, no spaces, whole numbers as integers: equal points have equal text.
std::string params_json(const Space& space, PointIndex point);

std::string status_name(Status status);

// The parameters, the file's metrics, then the runner's own metrics whose names the file hasn't taken.
std::vector<Column> columns_of(const Sweep& sweep);

// Whether the name of one of the runner's own metrics is left to it by the file.
bool is_name_free(const Experiment& experiment, const std::string& name);

// Without its position and parameters.
PointRecord point_record(const Method& method, const Measurement& measurement);

FindingRecord finding_record(const Finding& finding);
TelemetryRecord telemetry_record(const Telemetry& state);
KernelRecord kernel_record(const CodeUse& use);
OperationRecord operation_record(const Plan& plan, const TracedOperation& traced);

}  // namespace runner
