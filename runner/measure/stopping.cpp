#include "runner/measure/stopping.hpp"

#include <algorithm>
#include <cmath>

namespace runner {
namespace {

constexpr int64_t default_min_samples = 30;

// The clock's bias, rounded up to a whole number of ticks, since samples can differ only by those.
double least_reach(Resolution resolution) {
  if (resolution.tick <= 0) return resolution.bias;
  return std::max(std::ceil(resolution.bias / resolution.tick), 1.0) * resolution.tick;
}

}  // namespace

StoppingRule::StoppingRule(const Method& method, Resolution resolution, size_t turns)
    : method_(method),
      resolution_(resolution),
      turns_(turns),
      first_look_(
          std::max(static_cast<size_t>(method.min_samples.value_or(default_min_samples)), fewest_samples_for_interval)),
      next_look_(first_look_) {}

// Tests the interval. An interval as narrow as the clock allows satisfies any request, since more samples can't improve
// it.
std::optional<StopReason> StoppingRule::look_at(std::span<const double> samples_us) const {
  constexpr double rounding = 1.001;
  const size_t passes = samples_us.size() / turns_;
  const auto scatter = median_interval(samples_us, {resolution_.tick, 0}, turns_);
  if (!scatter) return std::nullopt;
  // One or two very slow samples may be outliers or a rare mode. More samples will tell which.
  const bool may_have_two_modes = distant_mean(samples_us, 0) && !distant_mean(samples_us, most_stray_samples);
  if (may_have_two_modes && passes < 8 * first_look_) return std::nullopt;
  const double centre = median(samples_us);
  const double wanted = method_.precision * std::abs(centre);
  const double side = std::max({centre - scatter->low, scatter->high - centre, resolution_.bias});
  if (side <= wanted) return StopReason::precision;
  if (side <= rounding * least_reach(resolution_)) return StopReason::resolution;
  // The median may sit at one edge of a gap between two modes, and more samples wouldn't move the interval off it.
  const bool at_a_gap = wanted < resolution_.bias && scatter->high - scatter->low <= 2 * resolution_.bias;
  return at_a_gap ? std::optional(StopReason::resolution) : std::nullopt;
}

// A point gets enough samples for an interval, unless they are expensive and it is far behind.
bool StoppingRule::is_hopeless(std::span<const double> samples_us, double elapsed_s) const {
  constexpr double cheap_s = 0.01;
  constexpr double far_behind = 1.5;
  const size_t passes = samples_us.size() / turns_;
  if (!method_.hopeless_us || passes < 2 || passes > fewest_samples_for_interval) return false;
  const double fastest_us = std::ranges::min(samples_us) - resolution_.bias;
  if (passes == fewest_samples_for_interval) return fastest_us > *method_.hopeless_us;
  return elapsed_s >= cheap_s && fastest_us > far_behind * *method_.hopeless_us;
}

// Percentiles get their samples even after `max_time`, unless the pace so far shows that the timeout would come first.
bool StoppingRule::goes_on_for_percentiles(int64_t passes, double elapsed_s) const {
  if (passes >= method_.samples_for_percentiles) return false;
  const double needed_s =
      elapsed_s * static_cast<double>(method_.samples_for_percentiles) / static_cast<double>(passes);
  return elapsed_s < method_.max_time_s || needed_s < method_.longest_sampling_s();
}

// A point that `max_time` will stop before its first test is tested after ten samples instead. That is one for each
// block of the interval, and the blocks of such a point would hardly get longer. A `min_samples` of the user's holds.
bool StoppingRule::is_time_for_early_look(size_t passes, double elapsed_s) const {
  if (method_.min_samples || passes != fewest_blocks) return false;
  return elapsed_s / fewest_blocks * static_cast<double>(first_look_ - 1) >= method_.max_time_s;
}

std::optional<StopReason> StoppingRule::after(std::span<const double> samples_us, double elapsed_s) {
  const size_t passes = samples_us.size() / turns_;
  const auto count = static_cast<int64_t>(passes);
  if (method_.samples) return count >= *method_.samples ? std::optional(StopReason::samples) : std::nullopt;
  if (goes_on_for_percentiles(count, elapsed_s)) return std::nullopt;
  if (is_hopeless(samples_us, elapsed_s)) return StopReason::slow;
  if (is_time_for_early_look(passes, elapsed_s)) {
    if (const auto reason = look_at(samples_us)) return reason;
  }
  // Test only when the count has doubled, since testing after every sample would stop at the first lucky moment.
  if (passes >= next_look_) {
    if (const auto reason = look_at(samples_us)) return reason;
    next_look_ = 2 * passes;
  }
  if (count >= most_samples) return StopReason::samples;
  if (elapsed_s >= method_.max_time_s && passes >= fewest_samples_for_interval) return StopReason::max_time;
  return std::nullopt;
}

}  // namespace runner
