#include "runner/measure/stopping.hpp"

#include <algorithm>
#include <cmath>

#include "runner/measure/statistics.hpp"
#include "runner/plan/build_method.hpp"

namespace runner {

StoppingRule::StoppingRule(const Method& method, double tick_us)
    : method_(method),
      tick_us_(tick_us),
      next_look_(std::max(static_cast<size_t>(method.min_samples), fewest_samples_for_interval)) {}

// Nothing can be known better than to a tick, so that is precise enough for any request.
bool StoppingRule::precise(std::span<const double> samples_us) const {
  const auto interval = median_interval(samples_us, tick_us_);
  const double centre = median(samples_us);
  const double allowed = std::max(method_.precision * std::abs(centre), tick_us_ * 1.001);
  return interval && centre - interval->low <= allowed && interval->high - centre <= allowed;
}

std::optional<StopReason> StoppingRule::after(std::span<const double> samples_us, double elapsed_s) {
  const auto count = std::ssize(samples_us);
  if (method_.samples) return count >= *method_.samples ? std::optional(StopReason::samples) : std::nullopt;
  // Looking after every sample would stop at the first lucky moment.
  if (samples_us.size() == next_look_) {
    if (precise(samples_us)) return StopReason::precision;
    next_look_ *= 2;
  }
  if (count >= most_samples) return StopReason::samples;
  if (elapsed_s >= method_.max_time_s && samples_us.size() >= fewest_samples_for_interval) return StopReason::max_time;
  return std::nullopt;
}

}  // namespace runner
