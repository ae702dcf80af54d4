#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/device/device.hpp"
#include "runner/measure/statistics.hpp"
#include "runner/measure/stopping.hpp"

namespace runner {

// `wall`, `issue`, `cpu`, `gpu`, or a mark or elapsed time. A prediction has a median and no samples.
struct Series {
  std::string name;
  double median_us = 0;
  std::vector<double> samples_us;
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
  Words untouched;                     // verified buffers that still equal their fills

  [[nodiscard]] std::optional<double> median_of(std::string_view name) const;
};

Measurement unmeasured(Status status, std::string error);

// Keeps the GPU busy until its timings settle, so that the first point doesn't pay for its clocks coming up.
void warm_up_device(Device& device);

// Verifies it first, if it has checks. Throws PointError.
Measurement measure(Device& device, const Plan& plan);

}  // namespace runner
