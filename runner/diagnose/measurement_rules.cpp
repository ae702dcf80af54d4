#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "runner/diagnose/rules.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

void untouched_output(const Evidence& evidence, Findings& findings) {
  for (const std::string& name : evidence.measurement->verified.untouched) {
    const Buffer& buffer = *std::ranges::find(evidence.plan.buffers, name, &Buffer::name);
    findings.push_back(
        {"untouched_output", buffer.line,
         fmt::format(
             "all {} of '{}' (line {}) still equal its fill after the verified pass, so the agreement proves nothing.",
             counted(buffer.count(), "element"), name, buffer.line),
         "Give the inputs a fill such as {random: [0, 1]}, and check that the steps write this buffer."});
  }
}

// Data that fits the cache can move faster than memory does, and libraries may use tensor cores.
void above_peak(const Evidence& evidence, double time_us, Findings& findings) {
  const Plan& plan = evidence.plan;
  double bytes = 0;
  double flops = 0;
  const Operation* first = nullptr;
  for_each_timed(plan, [&](const Operation& operation) {
    const auto* launch = std::get_if<Launch>(&operation.action);
    if (launch == nullptr || launch->kernel.bytes + launch->kernel.flops == 0) return;
    if (first == nullptr) first = &operation;
    if (launch->kernel.bytes > 4.0 * static_cast<double>(evidence.device.l2_bytes)) bytes += launch->kernel.bytes;
    if (facts_of(plan, launch->kernel).only_plain_arithmetic) flops += launch->kernel.flops;
  });
  const auto report = [&](double amount, int64_t peak, const char* unit, const char* key) {
    const double rate = amount / time_us / 1e3;
    if (first == nullptr || rate <= 1.3 * static_cast<double>(peak)) return;
    findings.push_back(
        {"no_work", first->line,
         fmt::format("{} would reach {} {}, and this GPU's peak is {}, so it doesn't do all that '{}' says.",
                     step_title(plan, *first), format_number(rate), unit, peak, key),
         fmt::format("Check '{}', and that the results are stored, so that the optimiser can't drop the work.", key)});
  };
  report(bytes, evidence.device.peak_gb_per_s, "GB/s", "bytes");
  report(flops, evidence.device.peak_gflop_per_s, "GFLOP/s", "flops");
}

// A library call that is refused returns at once, and the function may have dropped its status.
void idle_function(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  if (evidence.traced == nullptr || !evidence.traced->typical.empty()) return;
  const auto is_on_device = [&](const Address& address) {
    return plan.buffers[address.buffer].memory == Memory::device;
  };
  for (const Operation& operation : plan.steps) {
    const auto* call = std::get_if<HostCall>(&operation.action);
    if (call == nullptr || !call->stream || call->is_callback ||
        std::ranges::none_of(addresses_in(operation.action), is_on_device))
      continue;
    findings.push_back({"no_work", operation.line,
                        fmt::format("{} is given device memory, but the trace has no kernel, copy or set.",
                                    step_title(plan, operation)),
                        "If it calls a library, return that call's status, so that a failure shows."});
    return;
  }
}

void throttled(const Telemetry& state, Findings& findings) {
  const int64_t clock = state.sm_clock_mhz.value_or(0);
  const int64_t best = state.max_sm_clock_mhz.value_or(0);
  if (state.throttle_reasons.empty() || static_cast<double>(clock) >= 0.97 * static_cast<double>(best)) return;
  findings.push_back(
      {"throttled", 0,
       fmt::format("the SMs ran at {} of {} MHz when sampling ended, for this reason: {}.", clock, best,
                   joined(state.throttle_reasons)),
       "Compare this time only with others taken at the same clock. A shorter 'max_time' heats the GPU less."});
}

void gpu_shared(const Telemetry& state, Findings& findings) {
  const int64_t others = state.other_processes.value_or(0);
  if (others == 0) return;
  findings.push_back({"gpu_shared", 0,
                      fmt::format("{} other {} this GPU open, and any work of theirs is in these times.", others,
                                  others == 1 ? "process had" : "processes had"),
                      "Measure on a GPU that nothing else uses; nvidia-smi lists the processes."});
}

void noisy(const Measurement& measurement, const Method& method, Findings& findings) {
  const bool settled =
      measurement.stop_reason == StopReason::precision || measurement.stop_reason == StopReason::resolution;
  if (!measurement.interval_us || !measurement.median_us || settled) return;
  const double median_us = *measurement.median_us;
  const double side_us = std::max(median_us - measurement.interval_us->low, measurement.interval_us->high - median_us);
  // No number of samples gets a time between two events much closer than this.
  constexpr double finest_us = 0.25;
  if (side_us <= std::max({0.1 * median_us, 2 * method.precision * median_us, finest_us})) return;
  findings.push_back(
      {"noisy", 0,
       fmt::format("the median of {} is known only to be between {} and {}.", format_time(median_us),
                   format_time(measurement.interval_us->low), format_time(measurement.interval_us->high)),
       fmt::format("Raise '{}' under 'measure', or quiet the machine.", method.samples ? "samples" : "max_time")});
}

void two_modes(const Measurement& measurement, Findings& findings) {
  if (!measurement.distant_mean_us || !measurement.median_us) return;
  findings.push_back(
      {"two_modes", 0,
       fmt::format("the median is {}, but the mean is {}, since some passes are much {} than most. Over many passes, "
                   "it is the mean that adds up.",
                   format_time(*measurement.median_us), format_time(*measurement.distant_mean_us),
                   *measurement.distant_mean_us > *measurement.median_us ? "slower" : "faster"),
       "To compare what many passes cost, time a 'repeat' of the steps. The table 'samples' has each pass."});
}

void state_drift(const Measurement& measurement, const Method& method, Findings& findings) {
  if (!measurement.drift) return;
  const Drift& drift = *measurement.drift;
  const std::string fresh = format_time(drift.fresh_us.value_or(0));
  const std::string kept = format_time(drift.kept_us.value_or(0));
  const std::string subject = drift.clock == method.clock ? "a pass" : "'" + drift.clock + "'";
  if (drift.only_pages) {
    findings.push_back({"state_drift", 0,
                        fmt::format("the steps move managed pages. With the pages where the last pass left them, {} "
                                    "takes {}, and that is the time given; the first pass takes {}.",
                                    subject, kept, fresh),
                        "To time the first pass, set 'state: fresh' under 'measure'."});
    return;
  }
  findings.push_back(
      {"state_drift", 0,
       fmt::format("the steps change their own input, so it was restored before each pass. From fresh data {} takes "
                   "{}; on what earlier passes left, {}.",
                   subject, fresh, drift.kept_us ? "it takes " + kept : "it fails: " + drift.kept_problem),
       "'state: fresh' under 'measure' skips this comparison, and 'state: kept' times the later passes."});
}

}  // namespace

void check_measurement(const Evidence& evidence, Findings& findings) {
  const auto time_us = evidence.whole_time_us();
  if (!time_us || evidence.device.predicted) return;
  untouched_output(evidence, findings);
  above_peak(evidence, *time_us, findings);
  if (const auto& state = evidence.measurement->telemetry) {
    throttled(*state, findings);
    gpu_shared(*state, findings);
  }
  state_drift(*evidence.measurement, evidence.plan.method, findings);
  idle_function(evidence, findings);
  two_modes(*evidence.measurement, findings);
  noisy(*evidence.measurement, evidence.plan.method, findings);
}

}  // namespace runner
