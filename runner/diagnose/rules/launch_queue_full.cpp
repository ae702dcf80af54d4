// A call that should only queue work blocks the host, because the driver's launch queue is full.
#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::launch_queue_full {
namespace {

// The queue takes about a thousand operations.
constexpr int64_t least_backlog = 500;

void examine(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  std::optional<size_t> longest;
  for (size_t step = least_backlog; step < plan.steps.size(); ++step) {
    const Operation::Action& action = plan.steps[step].action;
    if (blocks_host(plan, action) || std::holds_alternative<HostCall>(action)) continue;
    if (!longest || evidence.on_host(step).length_us() > evidence.on_host(*longest).length_us()) longest = step;
  }
  if (!longest) return;
  const Period stall = evidence.on_host(*longest);
  int64_t backlog = 0;
  for (size_t step = 0; step < *longest; ++step)
    backlog += static_cast<int64_t>(evidence.times[step].value_or(StepTimes{stall.start_us, 0, 0, 0, {}}).start_us >
                                    stall.start_us);
  if (backlog < least_backlog || stall.length_us() < 0.1 * evidence.whole_time_us().value_or(0)) return;
  findings.push_back(finding_at(
      plan.steps[*longest],
      fmt::format(
          "the host waits {} in {}, because the launch queue is full: {} earlier operations haven't started yet.",
          format_time(evidence.within_whole(stall.length_us())), step_title(plan, plan.steps[*longest]), backlog),
      "If the host has other work to do meanwhile, capture these calls in a graph, which is queued as one operation."));
}

}  // namespace

const Rule rule{.kind = Rule::Kind::note, .needs = Rule::Needs::timeline, .examine = examine};

}  // namespace runner::rules::launch_queue_full
