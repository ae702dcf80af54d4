#pragma once

#include <optional>
#include <span>

#include "runner/plan/plan.hpp"

namespace runner {

enum class StopReason : uint8_t { precision, max_time, samples };

// Asked after every sample of one point.
class StoppingRule {
 public:
  StoppingRule(const Method& method, double tick_us);

  std::optional<StopReason> after(std::span<const double> samples_us, double elapsed_s);

 private:
  [[nodiscard]] bool precise(std::span<const double> samples_us) const;

  Method method_;
  double tick_us_;
  size_t next_look_;
};

}  // namespace runner
