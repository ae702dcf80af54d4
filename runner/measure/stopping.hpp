#pragma once

#include <optional>
#include <span>

#include "runner/measure/statistics.hpp"
#include "runner/plan/plan.hpp"

namespace runner {

enum class StopReason : uint8_t { precision, max_time, samples, resolution };

// Asked after every sample of one point.
class StoppingRule {
 public:
  StoppingRule(const Method& method, Resolution resolution);

  std::optional<StopReason> after(std::span<const double> samples_us, double elapsed_s);

 private:
  [[nodiscard]] std::optional<StopReason> look_at(std::span<const double> samples_us) const;

  Method method_;
  Resolution resolution_;
  size_t first_look_;
  size_t next_look_;
};

}  // namespace runner
