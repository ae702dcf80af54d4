#include "runner/run/outcome.hpp"

#include "runner/schedule/clock.hpp"

namespace runner {
namespace {

template <class Number>
Value known_or_not(const std::optional<Number>& number) {
  return number ? Value(*number) : Unknown{};
}

}  // namespace

const Outcome& outcome_at(const std::vector<Outcome>& outcomes, uint32_t position) {
  static const Outcome none;
  return position < outcomes.size() ? outcomes[position] : none;
}

void add_figures(const Experiment& /*experiment*/, const Plan& plan, Measurement& measurement) {
  const double time_ns = measurement.median_us.value_or(0) * 1e3;
  if (time_ns <= 0) return;
  const auto [bytes, flops] = work_inside_clock(plan);
  if (bytes > 0) measurement.rates["gb_per_s"] = bytes / time_ns;
  if (flops > 0) measurement.rates["gflop_per_s"] = flops / time_ns;
}

Outcome outcome_of(const Measurement& measurement) {
  Outcome outcome;
  outcome.status = measurement.status;
  outcome.state = measurement.state;
  outcome.median_us = measurement.median_us;
  outcome.interval_us = measurement.interval_us;
  for (const Series& series : measurement.series) outcome.medians_us.emplace_back(series.name, series.median_us);
  outcome.rates = measurement.rates;
  outcome.seconds_into_run = measurement.seconds_into_run;
  return outcome;
}

Outcome repeat_of(const Outcome& first, const Measurement& measurement) {
  Outcome outcome = outcome_of(measurement);
  outcome.overlap = first.overlap;
  outcome.concurrency = first.concurrency;
  return outcome;
}

Outcome slowed(Outcome outcome, double factor) {
  if (outcome.median_us) *outcome.median_us *= factor;
  for (auto& [series, median_us] : outcome.medians_us) median_us *= factor;
  for (auto& [name, rate] : outcome.rates) rate /= factor;
  return outcome;
}

Value MeasuredResults::result(PointIndex point, const std::string& name) {
  const auto position = sweep_.position_of(point);
  if (!position) return Unknown{};
  const Outcome& outcome = outcome_at_(*position);
  if (name == "speedup") return known_or_not(speedup(*position));
  if (name == "overlap") return known_or_not(outcome.overlap);
  if (name == "concurrency") return known_or_not(outcome.concurrency);
  for (const auto& [series, median_us] : outcome.medians_us) {
    if (series == (name == "time" ? sweep_.experiment->measure.clock : name)) return median_us / 1e6;
  }
  const auto rate = outcome.rates.find(name);
  return rate != outcome.rates.end() ? Value(rate->second) : Unknown{};
}

std::optional<double> MeasuredResults::speedup(uint32_t position) const {
  const auto baseline = sweep_.points[position].baseline;
  if (!baseline) return std::nullopt;
  const auto own_us = outcome_at_(position).median_us;
  const auto baseline_us = outcome_at_(*baseline).median_us;
  if (!own_us || !baseline_us || *own_us <= 0 || *baseline_us <= 0) return std::nullopt;
  return *baseline_us / *own_us;
}

}  // namespace runner
