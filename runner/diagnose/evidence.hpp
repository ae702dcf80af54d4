#pragma once

#include <algorithm>

#include "runner/measure/measure.hpp"
#include "runner/measure/trace.hpp"
#include "runner/schedule/dependencies.hpp"

namespace runner {

// When a step ran. For a graph or a function, from its first operation to its last.
struct StepTimes {
  double start_us = 0;
  double end_us = 0;
  double issued_us = 0;
  double busy_us = 0;
};

// Nothing for a step that the trace doesn't show.
std::vector<std::optional<StepTimes>> times_by_step(const Trace& trace, size_t steps);

// All that is known of one point. `runner check` has only the plan, which must be within the device's limits.
class Evidence {
 public:
  Evidence(const Plan& of_plan, const DeviceInfo& on_device, const Measurement* measured = nullptr,
           const Traced* with_trace = nullptr);

  // Of the timed steps. Null if they are too many.
  [[nodiscard]] const Dependencies* dependencies() const;
  // From the first step until all is done, whatever the experiment's clock is.
  [[nodiscard]] std::optional<double> whole_time_us() const;
  // A trace is another pass than those measured, and a slower one, so its times are cut to fit.
  [[nodiscard]] double within_whole(double us) const { return std::min(us, whole_time_us().value_or(us)); }
  // Zero without a trace.
  [[nodiscard]] double traced_us(size_t step) const { return times[step].value_or(StepTimes()).busy_us; }

  const Plan& plan;
  const DeviceInfo& device;
  const Measurement* const measurement;  // null unless the point is `ok`
  const Traced* const traced;
  const std::vector<std::optional<StepTimes>> times;

 private:
  mutable bool analysed_ = false;
  mutable std::optional<Dependencies> dependencies_;
};

// "'scale' (line 12)", "the copy from 'x' to 'y' (line 9)"
std::string step_title(const Plan& plan, const Operation& operation);
// "12%"
std::string percent(double share);

}  // namespace runner
