#include "runner/measure/trace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runner/measure/labels.hpp"
#include "runner/plan/gating.hpp"
#include "runner/support/phases.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner {
namespace {

Timeline labelled(Timeline timeline, const Plan& plan) {
  label_with_steps(plan, timeline);
  timeline.start_at_zero();
  return timeline;
}

// Whether the warm-up pass can stand for the point, if it takes the point's usual time. A first pass spends tens of
// microseconds on setting things up, which would show in a short pass or on a clock that times a part of it. The user's
// code may do other work on its first call.
bool can_trace_first_pass(const Plan& plan, double usual_us) {
  constexpr double shortest_us = 3000;
  return usual_us >= shortest_us && plan.method.clock == "wall" && plan.code.empty();
}

// One pass can be an outlier. It is typical if it takes the point's usual time, or the time of an earlier traced pass.
// Failing that, a short plan gets three passes after its warm-up, and the middle one is kept.
Timeline typical_pass(PreparedPlan& prepared, const Plan& plan, std::optional<double> usual_us, bool one_is_enough) {
  constexpr double short_pass_s = 0.02;
  const bool traces_warm_up =
      warm_up_passes(plan) > 0 && usual_us && can_trace_first_pass(plan, *usual_us) && !one_is_enough;
  if (warm_up_passes(plan) > 0 && !traces_warm_up) prepared.warm_up();
  std::vector<double> known_us;
  if (usual_us) known_us.push_back(*usual_us);
  int after_warm_up = traces_warm_up ? -1 : 0;
  bool is_typical = one_is_enough;
  Stopwatch stopwatch;
  std::vector<Timeline> passes = prepared.traces([&](double pass_us) {
    const auto is_alike = [&](double other_us) {
      return std::abs(pass_us - other_us) <= std::max(0.02 * other_us, 0.3);
    };
    is_typical = is_typical || std::ranges::any_of(known_us, is_alike);
    known_us.push_back(pass_us);
    const bool is_short = std::exchange(stopwatch, {}).seconds() < short_pass_s;
    ++after_warm_up;
    return !is_typical && after_warm_up < 3 && (after_warm_up != 1 || is_short);
  });
  passes.erase(passes.begin(), passes.end() - (is_typical ? 1 : after_warm_up));
  for (Timeline& pass : passes) pass = labelled(std::move(pass), plan);
  std::ranges::sort(passes, {}, &Timeline::end_us);
  return std::move(passes[passes.size() / 2]);
}

Traced trace_passes(Device& device, const Plan& plan, std::optional<double> usual_us) {
  const auto prepared = device.prepare(plan);
  const bool one_is_enough = plan.method.has_one_pass() || device.info().predicted;
  Traced traced{typical_pass(*prepared, plan, usual_us, one_is_enough), {}, std::nullopt};
  if (overlap_of(traced.typical) > 1.01 && plan.code.empty()) traced.alone = labelled(prepared->trace(true), plan);
  return traced;
}

// Traces a few pinned copies each way, and takes the fastest. A copy of one byte gives the latency.
BusRates measure_bus(Device& device) {
  constexpr int64_t bytes = 16 << 20;
  Plan plan;
  plan.buffers.resize(2);
  plan.buffers[0].memory = Memory::pinned;
  plan.buffers[0].bytes = plan.buffers[1].bytes = bytes;
  plan.streams.emplace_back();
  for (size_t i = 0; i < 16; ++i) {
    const size_t from = i % 2;
    plan.steps.push_back({Copy{{from}, {1 - from}, i % 4 < 2 ? bytes : 1, 0, false, std::nullopt}, 0, 0, {}});
  }
  std::array<double, 4> least_us{};
  least_us.fill(HUGE_VAL);
  for (const DeviceWork& work : trace_passes(device, plan, std::nullopt).typical.work) {
    double& least = least_us.at(work.step.value_or(0) % 4);
    least = std::min(least, work.time.length_us());
  }
  const auto speed = [&](size_t from) {
    const double latency_us = least_us.at(from + 2);
    return BusSpeed{latency_us, bytes / std::max(least_us.at(from) - latency_us, 1.0) / 1e3};
  };
  return {speed(0), speed(1)};
}

}  // namespace

Traced trace_plan(Device& device, const Plan& plan, std::optional<double> usual_us) {
  const InPhase phase(Phase::trace);
  device.start_tracing();
  Traced traced = trace_passes(device, plan, usual_us);
  bool stages = false;
  for_each_timed(plan, [&](const Operation& operation) { stages = stages || pageable_side(plan, operation.action); });
  if (stages && !device.bus_rates) device.bus_rates = measure_bus(device);
  if (stages) traced.bus_rates = device.bus_rates;
  return traced;
}

bool hides_transfers(const Plan& plan) {
  return std::ranges::any_of(
      plan.steps, [](const Operation& operation) { return std::holds_alternative<Prefetch>(operation.action); });
}

}  // namespace runner
