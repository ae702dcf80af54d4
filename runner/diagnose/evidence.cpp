#include "runner/diagnose/evidence.hpp"

#include <utility>

#include <fmt/format.h>

#include "runner/support/overloaded.hpp"

namespace runner {

std::vector<std::optional<StepTimes>> times_by_step(const Trace& trace, size_t steps) {
  std::vector<std::optional<StepTimes>> times(steps);
  for (auto first = trace.begin(), last = first; first != trace.end(); first = last) {
    StepTimes step{first->start_us, first->end_us, first->issued_us, 0};
    for (; last != trace.end() && last->step == first->step; ++last) {
      step.start_us = std::min(step.start_us, last->start_us);
      step.end_us = std::max(step.end_us, last->end_us);
    }
    step.busy_us = busy_us({first, last});
    times.at(first->step) = step;
  }
  return times;
}

Evidence::Evidence(const Plan& of_plan, const DeviceInfo& on_device, const Measurement* measured,
                   const Traced* with_trace)
    : plan(of_plan),
      device(on_device),
      measurement(measured != nullptr && measured->status == Status::ok ? measured : nullptr),
      traced(with_trace),
      times(times_by_step(with_trace != nullptr ? with_trace->typical : Trace(), of_plan.steps.size())) {}

const Dependencies* Evidence::dependencies() const {
  if (!std::exchange(analysed_, true)) dependencies_ = dependencies_of(plan, plan.steps);
  return dependencies_ ? &*dependencies_ : nullptr;
}

std::optional<double> Evidence::whole_time_us() const {
  return measurement != nullptr ? measurement->median_of(plan.method.gated() ? "gpu" : "wall") : std::nullopt;
}

std::string step_title(const Plan& plan, const Operation& operation) {
  const auto name = [&](const Address& address) { return plan.buffers[address.buffer].name; };
  const std::string what = std::visit(
      Overloaded{
          [](const Launch& launch) { return fmt::format("'{}'", launch.kernel.name); },
          [](const HostCall& call) { return fmt::format("'{}'", call.function.name); },
          [&](const Copy& copy) { return fmt::format("the copy from '{}' to '{}'", name(copy.from), name(copy.to)); },
          [&](const Set& set) { return fmt::format("the set of '{}'", name(set.target)); },
          [&](const Prefetch& prefetch) { return fmt::format("the prefetch of '{}'", name(prefetch.start)); },
          [&](const Allocation& step) {
            return fmt::format("the {} of '{}'", step.frees ? "free" : "alloc", name({step.buffer}));
          },
          [](const GraphLaunch&) { return std::string("the graph"); },
          [&](const Record& record) { return fmt::format("the record of '{}'", plan.events[record.event].name); },
          [&](const Wait& wait) { return fmt::format("the wait for '{}'", plan.events[wait.event].name); },
          [](const Sync&) { return std::string("the sync"); }, [](const auto&) { return std::string("the timer"); }},
      operation.action);
  return fmt::format("{} (line {})", what, operation.line);
}

std::string percent(double share) { return fmt::format("{:.0f}%", share * 100); }

}  // namespace runner
