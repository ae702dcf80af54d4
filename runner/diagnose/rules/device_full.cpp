// A kernel fills the GPU, so a kernel in another stream has to wait although it is ready.
#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::device_full {
namespace {

// CUDA clamps a priority to the device's range, in which the default, 0, is the lowest.
constexpr int highest_priority = -5;

int priority_of(const Plan& plan, size_t stream) {
  return std::clamp(plan.streams[stream].priority, highest_priority, 0);
}

// Whether the later one has nothing to wait for that the earlier hasn't, and so could have started with it.
bool is_ready_with(const Precedence& order, size_t first, size_t second) {
  return std::ranges::all_of(order.last_before(second), [&](size_t needed) { return order.before(needed, first); });
}

std::optional<Finding> wait_for_room(const Evidence& evidence, const Precedence& order, size_t full, size_t step) {
  const Plan& plan = evidence.plan;
  const auto& filling = std::get<Launch>(plan.steps[full].action);
  const size_t stream = std::get<Launch>(plan.steps[step].action).stream;
  if (priority_of(plan, stream) < priority_of(plan, filling.stream) || !is_ready_with(order, full, step) ||
      evidence.demand_of(plan.steps[full].action).share + evidence.demand_of(plan.steps[step].action).share <= 1)
    return std::nullopt;
  const StepTimes first = evidence.times[full].value_or(StepTimes());
  const StepTimes second = evidence.times[step].value_or(StepTimes());
  const double waited_us = evidence.within_whole(second.start_us - std::max(second.issued_us, first.start_us));
  const bool traced = evidence.traced != nullptr;
  if (traced && waited_us < 0.4 * evidence.within_whole(first.busy_us)) return std::nullopt;
  return finding_at(
      plan.steps[full],
      fmt::format("{} has {} blocks and the GPU holds {:.0f}, so it fills the GPU, and {} in '{}' waits {}for room.",
                  step_title(plan, plan.steps[full]), volume(filling.grid),
                  volume(filling.grid) / waves_of(plan, filling, evidence.device), step_title(plan, plan.steps[step]),
                  plan.streams[stream].name, traced ? format_time(waited_us) + " " : ""),
      "More streams can't speed these kernels up, since the GPU is busy already. If the second is urgent, give its "
      "stream a "
      "higher priority than the first's.",
      traced ? std::optional(waited_us) : std::nullopt);
}

void examine(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  const Dependencies* dependencies = evidence.can_overlap() ? evidence.dependencies() : nullptr;
  if (dependencies == nullptr) return;
  std::map<size_t, size_t> first_full;  // by stream
  std::set<StepId> found;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const auto* launch = std::get_if<Launch>(&plan.steps[step].action);
    if (launch == nullptr) continue;
    std::erase_if(first_full, [&](const auto& entry) {
      if (found.contains(plan.steps[entry.second].id)) return true;
      const auto finding = wait_for_room(evidence, dependencies->order.observed, entry.second, step);
      if (finding) found.insert(findings.emplace_back(*finding).step);
      return finding.has_value();
    });
    if (waves_of(plan, *launch, evidence.device) >= 1) first_full.try_emplace(launch->stream, step);
  }
}

}  // namespace

const Rule rule{.examine = examine};

}  // namespace runner::rules::device_full
