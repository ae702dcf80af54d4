// Decides when a point has enough samples.
#pragma once

#include <optional>
#include <span>

#include "runner/measure/statistics.hpp"
#include "runner/plan/plan.hpp"

namespace runner {

// Why sampling stopped: the interval is as narrow as requested, time ran out, the sample count was reached, the
// clock can't give a narrower interval, or the point is clearly slower than the best that a search has found.
enum class StopReason : uint8_t { precision, max_time, samples, resolution, slow };

// The stopping rule for one point.
class StoppingRule {
 public:
  // `turns` is the number of samples that a pass gives on the point's clock. The method's counts are of passes.
  StoppingRule(const Method& method, Resolution resolution, size_t turns = 1);

  // Call this after every pass, with all samples so far. Returns the reason to stop, or empty to go on.
  std::optional<StopReason> after(std::span<const double> samples_us, double elapsed_s);

 private:
  [[nodiscard]] std::optional<StopReason> look_at(std::span<const double> samples_us) const;
  [[nodiscard]] bool is_hopeless(std::span<const double> samples_us, double elapsed_s) const;
  [[nodiscard]] bool goes_on_for_percentiles(int64_t passes, double elapsed_s) const;
  [[nodiscard]] bool is_time_for_early_look(size_t passes, double elapsed_s) const;

  Method method_;
  Resolution resolution_;
  size_t turns_;
  size_t first_look_;
  size_t next_look_;
};

}  // namespace runner
