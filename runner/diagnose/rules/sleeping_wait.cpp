// The host's thread sleeps in a wait, and takes long to wake up once the GPU is done.
#include <algorithm>

#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"
#include "runner/diagnose/what_if.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::sleeping_wait {
namespace {

// A thread that spins sees the end of the work within this.
constexpr double spinning_us = 3;

const Sync* sleeping_sync(const Plan& plan, const Operation& step) {
  const auto* sync = std::get_if<Sync>(&step.action);
  return sync != nullptr && sleeps(plan, *sync) ? sync : nullptr;
}

bool is_on_blocking_event(const Plan& plan, const Sync& sync) {
  return sync.target == Sync::Target::event && plan.events[sync.index].blocking;
}

void examine(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  std::map<StepId, std::vector<size_t>> turns;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    if (sleeping_sync(plan, plan.steps[step]) != nullptr) turns[plan.steps[step].id].push_back(step);
  }
  if (turns.empty()) return;
  const WhatIf what_if(evidence);
  for (const auto& [id, waits] : turns) {
    const Operation& step = plan.steps[waits[0]];
    std::vector<double> wake_ups_us;
    for (const size_t wait : waits) wake_ups_us.push_back(what_if.cost_of(wait).return_us);
    if (median(wake_ups_us) < 3 * spinning_us) continue;
    const double saving_us = what_if.saving_us([&](size_t position, Cost& cost) {
      if (plan.steps[position].id == step.id) cost.return_us = std::min(cost.return_us, spinning_us);
    });
    const Sync& sync = std::get<Sync>(step.action);
    Words causes;
    Words changes;
    if (is_on_blocking_event(plan, sync)) {
      causes.push_back(fmt::format("'{}' is a blocking event", plan.events[sync.index].name));
      changes.emplace_back("the event without 'blocking'");
    }
    if (plan.schedule == Schedule::blocking) {
      causes.emplace_back("the schedule is 'blocking'");
      changes.emplace_back("'schedule: spin' under 'process'");
    }
    findings.push_back(finding_at(
        step,
        fmt::format("{}, so the host sleeps in {}, and wakes up {} after the GPU is done{}.", joined(causes, " and "),
                    step_title(plan, step), format_time(median(wake_ups_us)),
                    waits.size() > 1 ? fmt::format(", {} times", waits.size()) : ""),
        fmt::format("If you can spare a CPU core to spin while it waits, try {}.", joined(changes, ", and ")),
        saving_us));
  }
}

std::optional<Plan> remedy(const Evidence& evidence, StepId id) {
  const Plan& plan = evidence.plan;
  std::optional<Plan> changed;
  for (const Operation& step : plan.steps) {
    const Sync* sync = step.id == id ? sleeping_sync(plan, step) : nullptr;
    if (sync == nullptr) continue;
    if (!changed) changed = plan;
    if (is_on_blocking_event(plan, *sync)) changed->events[sync->index].blocking = false;
    if (plan.schedule == Schedule::blocking) changed->schedule = Schedule::spin;
  }
  return changed;
}

}  // namespace

const Rule rule{.needs = Rule::Needs::timeline, .examine = examine, .remedy = remedy};

}  // namespace runner::rules::sleeping_wait
