#include "runner/run/outcome.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "runner/run/rows.hpp"
#include "runner/schedule/clock.hpp"
#include "runner/support/median.hpp"

namespace runner {
namespace {

template <class Number>
Value known_or_not(const std::optional<Number>& number) {
  return number ? Value(*number) : Unknown{};
}

void add_statistic(const Figure& figure, const Method& method, Measurement& measurement) {
  const auto series =
      std::ranges::find(measurement.series, figure.clock == "time" ? method.clock : figure.clock, &Series::name);
  if (series == measurement.series.end()) return;
  const std::vector<double>& samples_us = series->samples_us;
  Figures& figures = measurement.figures;
  const int64_t needed = method.samples ? figure.fewest_samples : figure.enough_samples;
  if (samples_us.empty()) {
    figures.problems[figure.name] = fmt::format("{} needs samples, and a prediction has none", figure.name);
  } else if (figure.kind == Figure::Kind::mean) {
    figures.values[figure.name] =
        std::reduce(samples_us.begin(), samples_us.end()) / static_cast<double>(samples_us.size()) / 1e6;
  } else if (std::ssize(samples_us) >= needed) {
    figures.values[figure.name] = percentile(samples_us, figure.percent) / 1e6;
  } else {
    figures.problems[figure.name] =
        fmt::format("{} needs {} samples, and the point has {}; {}", figure.name, needed, samples_us.size(),
                    measurement.stop_reason == StopReason::samples
                        ? "an 'elapsed' in a loop reached the limit on samples first, so give that loop fewer turns"
                        : "raise 'timeout' under 'measure' to leave time for them");
  }
}

// The same number that the table `kernels` has.
std::optional<double> kernel_fact(Figure::Kind kind, const CodeUse& use) {
  const KernelRecord record = kernel_record(use);
  if (kind == Figure::Kind::occupancy) return record.occupancy;
  const auto count = kind == Figure::Kind::registers ? record.registers : record.spill_bytes;
  return count ? std::optional(static_cast<double>(*count)) : std::nullopt;
}

// Adds the figure under the name of each kernel, and also under no name if there is only one kernel.
void add_kernel_figures(const Figure& figure, Measurement& measurement) {
  std::map<std::string, std::set<std::optional<double>>> facts;  // a kernel may be launched in several ways
  for (const CodeUse& use : measurement.code) {
    if (use.launch) facts[use.name].insert(kernel_fact(figure.kind, use));
  }
  Figures& figures = measurement.figures;
  if (facts.size() > 1) {
    figures.problems[kernel_figure_name(figure.name)] = fmt::format(
        "the point launches several kernels, so name one, as in {}('{}')", figure.name, facts.begin()->first);
  }
  for (const auto& [kernel, values] : facts) {
    const std::optional<double> value = *values.begin();
    for (const std::string& name : facts.size() == 1 ? Words{kernel, ""} : Words{kernel}) {
      if (values.size() > 1) {
        figures.problems[kernel_figure_name(figure.name, name)] =
            fmt::format("the point's launches of '{}' differ in their {}", kernel, figure.name);
      } else if (value) {
        figures.values[kernel_figure_name(figure.name, name)] = *value;
      }
    }
  }
}

}  // namespace

const Outcome& outcome_at(const std::vector<Outcome>& outcomes, uint32_t position) {
  static const Outcome none;
  return position < outcomes.size() ? outcomes[position] : none;
}

void add_figures(const Experiment& experiment, const Plan& plan, Measurement& measurement) {
  for (const Figure& figure : experiment.figures) {
    if (figure.kind == Figure::Kind::mean || figure.kind == Figure::Kind::percentile) {
      add_statistic(figure, plan.method, measurement);
    } else if (figure.kind == Figure::Kind::counter) {
      continue;  // add_counter_figures() adds these later
    } else if (figure.kind != Figure::Kind::max_error) {
      add_kernel_figures(figure, measurement);
    } else if (measurement.verified.max_error) {
      measurement.figures.values[figure.name] = *measurement.verified.max_error;
    }
  }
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
  // A search stops early only at a point that is far behind.
  if (!outcome.interval_us && measurement.min_us && measurement.median_us &&
      measurement.stop_reason != StopReason::slow) {
    const double median_us = *measurement.median_us;
    const double reach = assumed_reach(std::ssize(measurement.series.at(0).samples_us), *measurement.min_us, median_us);
    outcome.assumed_interval_us = {median_us * (1 - reach), median_us * (1 + reach)};
  }
  for (const Series& series : measurement.series) outcome.medians_us.emplace_back(series.name, series.median_us);
  outcome.rates = measurement.rates;
  outcome.figures = measurement.figures;
  outcome.seconds_into_run = measurement.seconds_into_run;
  return outcome;
}

Outcome repeat_of(const Outcome& first, const Measurement& measurement) {
  Outcome outcome = outcome_of(measurement);
  for (const auto& figure : first.figures.values) {
    if (figure.first == "max_error" || figure.first.starts_with("counter(")) outcome.figures.values.insert(figure);
  }
  outcome.overlap = first.overlap;
  outcome.concurrency = first.concurrency;
  return outcome;
}

Outcome slowed(const Experiment& experiment, Outcome outcome, double factor) {
  for (const Figure& figure : experiment.figures) {
    const auto value = outcome.figures.values.find(figure.name);
    if (!figure.clock.empty() && value != outcome.figures.values.end()) value->second *= factor;
  }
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
  const auto& [figures, problems] = outcome.figures;
  if (const auto figure = figures.find(name); figure != figures.end()) return figure->second;
  if (const auto problem = problems.find(name); problem != problems.end()) throw MissingResult(problem->second);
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
