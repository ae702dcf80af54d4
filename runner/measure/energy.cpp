#include "runner/measure/energy.hpp"

#include <algorithm>
#include <utility>

#include "runner/measure/statistics.hpp"

namespace runner {
namespace {

constexpr double shortest_metered_s = 0.3;
constexpr double shortest_between_readings_s = 0.25;

}  // namespace

// With a fixed number of samples, the first pass may be most of the point, so the meter can't wait to see its length.
EnergyMeter::EnergyMeter(const Method& method, ReadCounter read)
    : read_(std::move(read)),
      max_time_s_(method.max_time_s),
      has_started_(method.samples.has_value()),
      first_(has_started_ ? read_() : std::nullopt) {}

void EnergyMeter::after_pass(double elapsed_s) {
  constexpr double start_s = 0.02;
  const double pass_s = elapsed_s / ++passes_;
  const double longest_s = std::max(max_time_s_, pass_s * fewest_samples_for_interval);
  if (has_started_ || elapsed_s < start_s || longest_s < shortest_between_readings_s) return;
  has_started_ = true;
  first_ = read_();
}

std::optional<double> EnergyMeter::total_j(double elapsed_s) const {
  if (!first_ || elapsed_s < shortest_metered_s) return std::nullopt;
  const std::optional<EnergyReading> last = read_();
  if (!last || last->at_s - first_->at_s < shortest_between_readings_s) return std::nullopt;
  return (last->joules - first_->joules) / (last->at_s - first_->at_s) * elapsed_s;
}

}  // namespace runner
