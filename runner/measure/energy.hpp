// Measures the energy that the GPU uses during a point's warm-up and sampling. The GPU's counter advances only every
// few tens of milliseconds, so a short point gets no figure. Reading the counter takes longer than all the samples of a
// short kernel, so it is read only for a point that may last long enough.
#pragma once

#include <functional>
#include <optional>

#include "runner/device/device.hpp"

namespace runner {

// Both functions take the seconds since the first pass began.
class EnergyMeter {
 public:
  using ReadCounter = std::function<std::optional<EnergyReading>()>;

  // Construct it just before the first pass.
  EnergyMeter(const Method& method, ReadCounter read);

  void after_pass(double elapsed_s);

  // The mean power between two readings, multiplied by `elapsed_s`. Empty if the passes took too little time.
  [[nodiscard]] std::optional<double> total_j(double elapsed_s) const;

 private:
  ReadCounter read_;
  double max_time_s_;
  double passes_ = 0;
  bool has_started_;
  std::optional<EnergyReading> first_;
};

}  // namespace runner
