#include "runner/diagnose/ideal.hpp"

#include <algorithm>
#include <cmath>

namespace runner {

Cost demand_of(const Evidence& evidence, size_t step) {
  const Plan& plan = evidence.plan;
  const Operation::Action& action = plan.steps[step].action;
  Cost cost;
  if (!is_work(action) || std::holds_alternative<Allocation>(action)) return cost;
  cost.engine = Engine::compute;
  if (const auto* launch = std::get_if<Launch>(&action)) cost.share = share_of(plan, *launch, evidence.device);
  if (const auto* copy = std::get_if<Copy>(&action)) {
    const bool from_device = plan.buffers[copy->from.buffer].memory == Memory::device;
    const bool to_device = plan.buffers[copy->to.buffer].memory == Memory::device;
    if (!from_device) cost.engine = to_device ? Engine::upload : Engine::none;
    if (from_device && !to_device) cost.engine = Engine::download;
  }
  return cost;
}

std::optional<double> ideal_us(const Evidence& evidence) {
  const Plan& plan = evidence.plan;
  const auto time_us = evidence.whole_time_us();
  const bool whole_clock = plan.method.gated() || plan.method.clock == "wall";
  if (!time_us || !whole_clock || evidence.traced == nullptr || evidence.traced->typical.empty()) return std::nullopt;
  if (std::ranges::any_of(plan.code, [](const OwnCode& code) { return code.routine.facts.launches_kernels; }))
    return std::nullopt;
  const Dependencies* dependencies = evidence.dependencies();
  if (dependencies == nullptr) return std::nullopt;

  const auto alone = times_by_step(evidence.traced->alone, plan.steps.size());
  std::vector<Cost> costs;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const Operation::Action& action = plan.steps[step].action;
    const auto* copy = std::get_if<Copy>(&action);
    if (is_work(action) && !evidence.times[step] && (copy == nullptr || copy->bytes > 0)) return std::nullopt;
    Cost& cost = costs.emplace_back(demand_of(evidence, step));
    cost.duration_us = std::min(evidence.traced_us(step), alone[step].value_or(StepTimes{0, 0, 0, HUGE_VAL}).busy_us);
  }
  double end_us = 0;
  for (const Placement& placement : place(dependencies->data, costs, evidence.device.copy_engines))
    end_us = std::max(end_us, placement.end_us);
  // The trace is another pass than those measured, and what was measured is known to be possible.
  return std::min(end_us, *time_us);
}

}  // namespace runner
