#include "runner/measure/trace.hpp"

#include <algorithm>
#include <cmath>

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

Traced trace_passes(Device& device, const Plan& plan) {
  // One pass can be an outlier, so short plans get three, and the middle one is kept.
  constexpr double short_pass_s = 0.02;
  const auto prepared = device.prepare(plan);
  if (warm_up_passes(plan) > 0) prepared->warm_up();
  const Stopwatch stopwatch;
  std::vector<Timeline> passes = prepared->traces([&](size_t done) {
    if (plan.method.has_one_pass()) return false;
    return done == 2 || (done == 1 && stopwatch.seconds() < short_pass_s && !device.info().predicted);
  });
  for (Timeline& pass : passes) pass = labelled(std::move(pass), plan);
  std::ranges::sort(passes, {}, &Timeline::end_us);
  Traced traced{std::move(passes[passes.size() / 2]), {}, std::nullopt};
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
  for (const DeviceWork& work : trace_passes(device, plan).typical.work) {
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

Traced trace_plan(Device& device, const Plan& plan) {
  const InPhase phase(Phase::trace);
  device.start_tracing();
  Traced traced = trace_passes(device, plan);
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
