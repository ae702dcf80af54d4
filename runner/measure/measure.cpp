#include "runner/measure/measure.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "runner/measure/verify.hpp"
#include "runner/plan/gating.hpp"
#include "runner/support/phases.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner {
namespace {

std::vector<Series> empty_series(const Plan& plan) {
  Words names{"wall", "issue", "cpu"};
  if (plan.method.gated()) names.emplace_back("gpu");
  names.insert(names.end(), plan.timers.begin(), plan.timers.end());
  std::vector<Series> series;
  for (std::string& name : names) series.push_back({std::move(name), 0, {}});
  return series;
}

void append(const Sample& sample, const Plan& plan, std::vector<Series>& series) {
  auto next = series.begin();
  for (const double value : {sample.wall_us, sample.issue_us, sample.cpu_us}) (next++)->samples_us.push_back(value);
  if (plan.method.gated()) (next++)->samples_us.push_back(sample.gpu_us);
  for (const double value : sample.timers_us) (next++)->samples_us.push_back(value);
}

// The least that two readings of the host's clock differ by.
double host_tick_us() {
  static const double tick_us = [] {
    double least = 1;
    for (int i = 0; i < 100; ++i) {
      if (const double step = Stopwatch().microseconds(); step > 0) least = std::min(least, step);
    }
    return least;
  }();
  return tick_us;
}

bool clock_is_on_device(const Plan& plan) {
  return plan.method.gated() || std::ranges::any_of(plan.steps, [&](const Operation& operation) {
           const auto* elapsed = std::get_if<Elapsed>(&operation.action);
           return elapsed != nullptr && plan.timers[elapsed->timer] == plan.method.clock;
         });
}

// A launch between two events takes one of a few times, about 0.2 µs apart, and each process favours others among
// them. No samples of one process show that, so it is a constant: docs/performance.md has the measurements.
Resolution resolution_us(Device& device, const Plan& plan) {
  constexpr double event_bias_us = 0.15;
  return clock_is_on_device(plan) ? Resolution{device.timer_tick_us(), event_bias_us} : Resolution{host_tick_us(), 0};
}

// Any other `elapsed` may be negative: it tells which of two streams came first.
double time_on(const Series& clock) {
  if (clock.median_us >= 0) return clock.median_us;
  throw PointError(Status::failed,
                   fmt::format("the clock '{}' is negative: its event 'to' comes before its event 'from'", clock.name));
}

// The energy counter moves only every few tens of milliseconds, and a reading may be older still. So this
// is the mean power between the readings, over the time asked for.
std::optional<Telemetry> telemetry_since(const std::optional<Telemetry>& before, double seconds, Device& device) {
  constexpr double shortest_s = 0.3;
  std::optional<Telemetry> after = device.telemetry();
  if (!before || !after) return after;
  after->other_processes = std::max(before->other_processes, after->other_processes);
  const bool counted =
      seconds >= shortest_s && before->energy_j && after->energy_j && after->read_at_s > before->read_at_s;
  after->energy_j =
      counted ? std::optional((*after->energy_j - *before->energy_j) * seconds / (after->read_at_s - before->read_at_s))
              : std::nullopt;
  return after;
}

}  // namespace

std::optional<double> Measurement::median_of(std::string_view name) const {
  const auto found = std::ranges::find(series, name, &Series::name);
  return found != series.end() ? std::optional(found->median_us) : std::nullopt;
}

Measurement unmeasured(Status status, std::string error) {
  Measurement measurement;
  measurement.status = status;
  measurement.error = std::move(error);
  return measurement;
}

void warm_up_device(Device& device) {
  const InPhase phase(Phase::start);
  constexpr int passes_per_round = 15;
  constexpr double shortest_s = 0.03;
  constexpr double longest_s = 1;
  Plan plan;
  plan.buffers.emplace_back().bytes = 256 * sizeof(float);
  plan.streams.push_back({"default", Stream::Kind::legacy});
  Launch launch;
  launch.kernel.name = "trig";
  launch.grid[0] = device.info().sms * 4;
  launch.block[0] = 256;
  launch.kernel.arguments = {Address{}, int32_t{2000}};
  plan.steps.emplace_back().action = launch;

  const auto prepared = device.prepare(plan);
  const Stopwatch stopwatch;
  for (double previous_us = 0; stopwatch.seconds() < longest_s;) {
    std::vector<double> round_us(passes_per_round);
    for (double& wall_us : round_us) wall_us = prepared->sample().wall_us;
    const double latest_us = median(round_us);
    if (stopwatch.seconds() > shortest_s && std::abs(latest_us - previous_us) < 0.01 * latest_us) return;
    previous_us = latest_us;
  }
}

Measurement measure(Device& device, const Plan& plan) {
  const InPhase phase(Phase::sample);
  Measurement measurement;
  measurement.series = empty_series(plan);
  const Series& clock = *std::ranges::find(measurement.series, plan.method.clock, &Series::name);
  const Resolution resolution = resolution_us(device, plan);
  if (!plan.checks.empty() && !device.info().predicted) measurement.untouched = verify(device, plan);
  const auto prepared = device.prepare(plan);
  measurement.code = prepared->code();
  if (device.info().predicted) {
    append(prepared->sample(), plan, measurement.series);
    for (Series& series : measurement.series) series.median_us = std::exchange(series.samples_us, {}).front();
    measurement.median_us = time_on(clock);
    return measurement;
  }

  const auto before = device.telemetry();
  const Stopwatch since_before;
  for (int64_t pass = 0; pass < warm_up_passes(plan); ++pass) prepared->warm_up();
  StoppingRule rule(plan.method, resolution);
  for (const Stopwatch stopwatch; !measurement.stop_reason;) {
    append(prepared->sample(), plan, measurement.series);
    measurement.stop_reason = rule.after(clock.samples_us, stopwatch.seconds());
  }
  measurement.telemetry = telemetry_since(before, since_before.seconds(), device);
  for (Series& series : measurement.series) series.median_us = median(series.samples_us);
  measurement.median_us = time_on(clock);
  measurement.min_us = std::ranges::min(clock.samples_us);
  measurement.interval_us = median_interval(clock.samples_us, resolution);
  return measurement;
}

}  // namespace runner
