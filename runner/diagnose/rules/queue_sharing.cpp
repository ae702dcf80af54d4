// There are more streams than the driver has hardware queues, so kernels wait behind those of other streams.
#include <algorithm>

#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"
#include "runner/diagnose/waits.hpp"
#include "runner/plan/gating.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::queue_sharing {
namespace {

void examine(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  const size_t streams = timed_streams(plan).size();
  const size_t queues = connections_of(plan);
  if (streams <= queues) return;
  const std::vector<Delay> delays = delays_of(evidence);
  std::map<StepId, std::vector<size_t>> queued;
  for (size_t step = 0; step < delays.size(); ++step) {
    if (delays[step].cause == Delay::Cause::queue && std::holds_alternative<Launch>(plan.steps[step].action))
      queued[plan.steps[step].id].push_back(step);
  }
  for (const auto& [id, steps] : queued) {
    const size_t worst = std::ranges::max(steps, {}, [&](size_t step) { return delays[step].wait_us; });
    const double wait_us = evidence.within_whole(delays[worst].wait_us);
    if (wait_us < std::max(0.25 * evidence.whole_time_us().value_or(0), 100.0)) continue;
    findings.push_back(finding_at(
        plan.steps[worst],
        fmt::format("{} streams share {} hardware queues, so {} of {} waited for up to {} while the GPU had room.",
                    streams, queues, steps.size() == 1 ? "1 launch" : fmt::format("{} launches", steps.size()),
                    step_title(plan, plan.steps[worst]), format_time(wait_us)),
        queues < most_connections
            ? fmt::format("Try 'env: {{{}: {}}}' under 'process'.", connections_variable, most_connections)
            : "Issue the work round by round, not stream by stream, or use fewer streams.",
        wait_us));
  }
}

std::optional<Plan> remedy(const Evidence& evidence, StepId /*step*/) {
  if (connections_of(evidence.plan) == most_connections) return std::nullopt;
  Plan changed = evidence.plan;
  changed.process.environment[connections_variable] = std::to_string(most_connections);
  return changed;
}

}  // namespace

const Rule rule{.needs = Rule::Needs::timeline, .examine = examine, .remedy = remedy};

}  // namespace runner::rules::queue_sharing
