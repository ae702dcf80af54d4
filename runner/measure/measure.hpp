#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runner/device/device.hpp"
#include "runner/measure/statistics.hpp"
#include "runner/measure/stopping.hpp"
#include "runner/measure/verify.hpp"

namespace runner {

// `wall`, `issue`, `cpu`, `gpu`, or a mark or elapsed time. A prediction has a median and no samples.
struct Series {
  std::string name;
  double median_us = 0;
  std::vector<double> samples_us;
};

// The steps change their own input, and the time with it.
struct Drift {
  bool only_pages = false;  // the values don't matter, but where managed pages lie does
  std::optional<double> kept_us, fresh_us;
  std::string clock;         // whose times these are: the point's, or a `mark` or an `elapsed` if only that differs
  std::string kept_problem;  // why there is no time from kept state, if so
};

// Only `ok` has times. The figures are those of the plan's clock.
struct Measurement {
  Status status = Status::ok;
  std::string error;
  std::vector<Series> series;
  std::optional<double> median_us;
  std::optional<double> min_us;
  std::optional<Interval> interval_us;
  std::optional<StopReason> stop_reason;
  std::vector<CodeUse> code;
  std::optional<Telemetry> telemetry;  // at the end of sampling, with the energy of the sampling alone
  Verified verified;
  State state = State::automatic;  // `kept` or `fresh`, if there is a time
  std::optional<Drift> drift;
  std::optional<double> distant_mean_us;  // the samples' mean, if it is far from their median
  std::map<std::string, double> rates;    // `gb_per_s` and `gflop_per_s`; the supervisor works them out
  // `auto` has found that the point has to be measured again, with this state. This measurement then doesn't count.
  std::optional<State> again_with;

  [[nodiscard]] std::optional<double> median_of(std::string_view name) const;
};

Measurement unmeasured(Status status, std::string error);

// Keeps the GPU busy until its timings settle, so that the first point doesn't pay for its clocks coming up.
void warm_up_device(Device& device);

// Verifies it first, if it has checks. Throws PointError.
Measurement measure(Device& device, const Plan& plan);

}  // namespace runner
