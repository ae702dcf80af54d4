#include "runner/measure/measure.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "runner/measure/drift.hpp"
#include "runner/measure/energy.hpp"
#include "runner/plan/gating.hpp"
#include "runner/support/phases.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner {
namespace {

std::vector<Series> empty_series(const Plan& plan) {
  Words names{"wall", "issue", "cpu"};
  if (plan.method.gated()) names.emplace_back("gpu");
  for (const std::string& timer : plan.timers) {
    if (!contains(names, timer)) names.push_back(timer);
  }
  std::vector<Series> series;
  for (std::string& name : names) series.push_back({std::move(name), 0, {}});
  return series;
}

void append(const Sample& sample, const Plan& plan, std::vector<Series>& series) {
  auto next = series.begin();
  for (const double value : {sample.wall_us, sample.issue_us, sample.cpu_us}) (next++)->samples_us.push_back(value);
  if (plan.method.gated()) (next++)->samples_us.push_back(sample.gpu_us);
  for (size_t timer = 0; timer < plan.timers.size(); ++timer)
    std::ranges::find(next, series.end(), plan.timers[timer], &Series::name)
        ->samples_us.push_back(sample.timers_us[timer]);
}

// An elapsed time in a loop can reach the limit on samples long before the passes do.
bool is_full(const std::vector<Series>& series) {
  return series[0].samples_us.size() >= fewest_samples_for_interval &&
         std::ranges::any_of(series, [](const Series& one) { return std::ssize(one.samples_us) >= most_samples; });
}

// The smallest difference between two readings of the host's clock.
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

// The limits on how well the plan's clock can know a time. A launch between two events takes one of a few times, about
// 0.2 µs apart, and which is most common varies from process to process. The time to fetch a buffer also depends on its
// address. Samples from one process show neither effect, so these are constants; docs/performance.md has the
// measurements.
Resolution resolution_us(Device& device, const Plan& plan) {
  constexpr double event_bias_us = 0.15;
  constexpr double placement_bias_us = 0.25;
  constexpr double least_placed_bytes = 2 << 20;
  if (!clock_is_on_device(plan)) return {host_tick_us(), 0};
  const bool fetches = plan.method.cache != Cache::warm && device_bytes(plan) >= least_placed_bytes;
  if (!device.timer_tick_us) device.timer_tick_us = tick_of(device.timer_readings_us());
  return {*device.timer_tick_us, fetches ? placement_bias_us : event_bias_us};
}

// The point's time, which must not be negative. An `elapsed` that isn't the clock may be, to show which stream came
// first.
double time_on(const Series& clock) {
  if (clock.median_us >= 0) return clock.median_us;
  throw PointError(Status::failed,
                   fmt::format("the clock '{}' is negative: its event 'to' comes before its event 'from'", clock.name));
}

// The telemetry after the sampling, with the other processes that were there at either end.
std::optional<Telemetry> telemetry_since(const std::optional<Telemetry>& before, std::optional<double> energy_j,
                                         Device& device) {
  std::optional<Telemetry> after = device.telemetry();
  if (!after) return after;
  if (before) after->other_processes = std::max(before->other_processes, after->other_processes);
  after->energy_j = energy_j;
  return after;
}

// Measures one point on a real device.
class Sampler {
 public:
  Sampler(Device& device, const Plan& plan) : device_(device), plan_(plan), resolution_(resolution_us(device, plan)) {}

  Measurement measure() {
    if (!plan_.checks.empty()) measurement_.verified = verify(device_, plan_);
    prepared_ = device_.prepare(plan_);
    // If a failure may be due to the state that a pass started from, the point is tried again with the other state.
    std::optional<State> other_state;
    try {
      take_samples([&] { other_state = State::fresh; });
      check_passes();
      other_state = State::kept;
      if (chooses_state()) look_for_drift();
    } catch (const GateTimedOut&) {
      throw;
    } catch (const PointError& error) {
      if (!chooses_state() || !prepared_->carried().data || !other_state) throw;
      Measurement failure = unmeasured(error.status, error.what());
      if (other_state == State::fresh)
        failure.drift = {false, std::nullopt, std::nullopt, plan_.method.clock, error.what()};
      // If memory is too short for the comparison, use fresh state, which is sure to be right.
      failure.again_with = error.status == Status::skipped ? State::fresh : other_state;
      return failure;
    }
    return std::move(measurement_);
  }

 private:
  [[nodiscard]] bool chooses_state() const { return plan_.method.state == State::automatic; }

  void take_samples(const std::function<void()>& note_pass) {
    measurement_.series = empty_series(plan_);
    const Series& clock = *std::ranges::find(measurement_.series, plan_.method.clock, &Series::name);
    ReferenceTimer reference(plan_);
    // With no warm-up, the first sample must be the first thing that happens.
    if (warm_up_passes(plan_) > 0) reference.time_on(device_);
    const auto before = device_.telemetry();
    EnergyMeter energy(plan_.method, [this] { return device_.energy(); });
    const Stopwatch since_before;
    const auto after_pass = [&] {
      note_pass();
      energy.after_pass(since_before.seconds());
    };
    for (int64_t pass = 0; pass < warm_up_passes(plan_); ++pass) {
      prepared_->warm_up();
      after_pass();
    }
    const size_t turns = samples_per_pass(plan_, clock.name);
    StoppingRule rule(plan_.method, resolution_, turns);
    for (const Stopwatch stopwatch; !measurement_.stop_reason; after_pass()) {
      append(prepared_->sample(), plan_, measurement_.series);
      measurement_.stop_reason = rule.after(clock.samples_us, stopwatch.seconds());
      if (!measurement_.stop_reason && is_full(measurement_.series)) measurement_.stop_reason = StopReason::samples;
    }
    measurement_.telemetry = telemetry_since(before, energy.total_j(since_before.seconds()), device_);
    reference.time_on(device_);
    measurement_.host_reference = reference.result();
    // Ask only now, since reading a kernel's attributes loads it.
    measurement_.code = prepared_->code();
    for (Series& series : measurement_.series) series.median_us = median(series.samples_us);
    summarize_clock(clock.samples_us, resolution_, turns, measurement_);
    measurement_.median_us = time_on(clock);
    measurement_.state = chooses_state() ? State::kept : plan_.method.state;
  }

  void check_passes() {
    try {
      prepared_->check_passes();
    } catch (const TraceUnavailable&) {
      return;  // tracing the point reports the cause later
    }
    device_.stop_tracing();
  }

  // Samples from one kind of starting state, taken on demand. All clocks share the same samples.
  struct Passes {
    std::function<Sample()> take;
    std::vector<Series> series;

    // The time of a pass, which is the median of its turns if it has several.
    double time_us(const Plan& plan, size_t clock, size_t number) {
      if (take && number == series[0].samples_us.size()) append(take(), plan, series);
      const size_t passes = series[0].samples_us.size();
      const size_t turns = series[clock].samples_us.size() / passes;
      return median(std::span(series[clock].samples_us).subspan(number % passes * turns, turns));
    }
  };

  // Looks for drift on the point's clock first, and then on each `mark` and `elapsed`.
  [[nodiscard]] std::optional<Drift> drift_between(Passes& kept, Passes& fresh, double seconds) const {
    Words clocks{plan_.method.clock};
    for (const std::string& timer : plan_.timers) {
      if (!contains(clocks, timer)) clocks.push_back(timer);
    }
    const Stopwatch stopwatch;
    for (const std::string& name : clocks) {
      const auto usual = std::ranges::find(measurement_.series, name, &Series::name);
      const auto clock = static_cast<size_t>(usual - measurement_.series.begin());
      size_t next_kept = 0;
      size_t next_fresh = 0;
      const auto fresh_us =
          differing_fresh_time([&] { return kept.time_us(plan_, clock, next_kept++); },
                               [&] { return fresh.time_us(plan_, clock, next_fresh++); }, usual->median_us,
                               std::max(seconds - stopwatch.seconds(), seconds / 10));
      if (fresh_us) return Drift{false, usual->median_us, fresh_us, name, ""};
    }
    return std::nullopt;
  }

  void look_for_drift() {
    const double seconds = std::min(std::max(plan_.method.max_time_s, 1.0), plan_.method.timeout_s / 10);
    const Carried carried = prepared_->carried();
    if (carried.data && prepared_->save_state()) {
      Passes kept{[this] { return prepared_->sample_from(Start::saved_data); }, empty_series(plan_)};
      // If kept state can't be restored, reuse the point's own samples, which were taken from it.
      if (!carried.can_be_saved) kept = {nullptr, measurement_.series};
      Passes fresh{[this] { return prepared_->sample_from(Start::fresh_data); }, empty_series(plan_)};
      measurement_.drift = drift_between(kept, fresh, seconds);
      if (measurement_.drift) measurement_.again_with = State::fresh;
    }
    if (measurement_.drift || !carried.pages) return;
    Passes resident{[this] { return prepared_->sample(); }, empty_series(plan_)};
    Passes unmoved{[this] { return prepared_->sample_from(Start::fresh_pages); }, empty_series(plan_)};
    measurement_.drift = drift_between(resident, unmoved, seconds / 4);
    if (measurement_.drift) measurement_.drift->only_pages = true;
  }

  Device& device_;
  const Plan& plan_;
  Resolution resolution_;
  std::unique_ptr<PreparedPlan> prepared_;
  Measurement measurement_;
};

Measurement predict(Device& device, const Plan& plan) {
  Measurement measurement;
  measurement.series = empty_series(plan);
  const auto prepared = device.prepare(plan);
  measurement.code = prepared->code();
  append(prepared->sample(), plan, measurement.series);
  for (Series& series : measurement.series) series.median_us = median(std::exchange(series.samples_us, {}));
  measurement.median_us = time_on(*std::ranges::find(measurement.series, plan.method.clock, &Series::name));
  measurement.state = plan.method.state == State::fresh ? State::fresh : State::kept;
  return measurement;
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

void summarize_clock(std::span<const double> samples_us, Resolution resolution, size_t turns,
                     Measurement& measurement) {
  measurement.median_us = median(samples_us);
  measurement.min_us = std::ranges::min(samples_us);
  measurement.interval_us = median_interval(samples_us, resolution, turns);
  if (resolution.tick > 0) measurement.tick_us = resolution.tick;
  measurement.distant_mean_us = distant_mean(samples_us, most_stray_samples);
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
  return device.info().predicted ? predict(device, plan) : Sampler(device, plan).measure();
}

}  // namespace runner
