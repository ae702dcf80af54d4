#include "runner/measure/stopping.hpp"

#include <algorithm>
#include <cmath>

#include "runner/plan/build_method.hpp"

namespace runner {

StoppingRule::StoppingRule(const Method& method, Resolution resolution)
    : method_(method),
      resolution_(resolution),
      next_look_(std::max(static_cast<size_t>(method.min_samples), fewest_samples_for_interval)) {}

// More samples can't tell a time better than its clock does, so that is precise enough for any request.
std::optional<StopReason> StoppingRule::look_at(std::span<const double> samples_us) const {
  const auto interval = median_interval(samples_us, resolution_);
  if (!interval) return std::nullopt;
  const double centre = median(samples_us);
  const double side = std::max(centre - interval->low, interval->high - centre);
  if (side <= method_.precision * std::abs(centre)) return StopReason::precision;
  if (side <= 1.001 * std::max(resolution_.tick, resolution_.bias)) return StopReason::resolution;
  return std::nullopt;
}

std::optional<StopReason> StoppingRule::after(std::span<const double> samples_us, double elapsed_s) {
  const auto count = std::ssize(samples_us);
  if (method_.samples) return count >= *method_.samples ? std::optional(StopReason::samples) : std::nullopt;
  // Looking after every sample would stop at the first lucky moment.
  if (samples_us.size() == next_look_) {
    if (const auto reason = look_at(samples_us)) return reason;
    next_look_ *= 2;
  }
  if (count >= most_samples) return StopReason::samples;
  if (elapsed_s >= method_.max_time_s && samples_us.size() >= fewest_samples_for_interval) return StopReason::max_time;
  return std::nullopt;
}

}  // namespace runner
