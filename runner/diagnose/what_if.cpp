#include "runner/diagnose/what_if.hpp"

#include <algorithm>
#include <utility>

#include "runner/measure/statistics.hpp"

namespace runner {
namespace {

// Typical times of what a trace doesn't tell apart: a call that queues work, and the delay until the GPU starts it.
constexpr double call_us = 3;
constexpr double latency_us = 3;
constexpr double event_call_us = 0.5;

// A call can be slow because the launch queue is full, which the simulation has no part for. So each turn of a step
// gets the median time of all its turns.
void even_out_calls(const Plan& plan, std::vector<Cost>& costs) {
  const auto only_queues = [&](size_t step) {
    return !costs[step].blocks_host && !std::holds_alternative<HostCall>(plan.steps[step].action);
  };
  std::map<StepId, std::vector<double>> times_us;
  for (size_t step = 0; step < costs.size(); ++step) {
    if (only_queues(step)) times_us[plan.steps[step].id].push_back(costs[step].issue_us);
  }
  for (auto& [id, times] : times_us) times = {median(times)};
  for (size_t step = 0; step < costs.size(); ++step) {
    if (only_queues(step)) costs[step].issue_us = times_us[plan.steps[step].id][0];
  }
}

}  // namespace

WhatIf::WhatIf(const Evidence& evidence)
    : evidence_(evidence), order_(predecessors(evidence.plan, evidence.plan.steps)) {
  std::vector<double> done_us(order_.size());
  for (size_t step = 0; step < order_.size(); ++step) {
    double free_at_us = evidence.on_host(step).start_us;
    for (const size_t earlier : order_[step]) free_at_us = std::max(free_at_us, done_us[earlier]);
    const std::optional<StepTimes>& times = evidence.times[step];
    done_us[step] = times ? times->end_us : free_at_us;
    costs_.push_back(traced_cost(step, free_at_us));
  }
  even_out_calls(evidence.plan, costs_);
  unchanged_us_ = time_us(order_, costs_);
}

// `free_at_us` is when the step had been called, and all that it waits for was done.
Cost WhatIf::traced_cost(size_t step, double free_at_us) const {
  const Operation::Action& action = evidence_.plan.steps[step].action;
  const Period host = evidence_.on_host(step);
  const std::optional<StepTimes>& times = evidence_.times[step];
  Cost cost;
  cost.issue_us = host.length_us();
  if (!times) {
    if (stream_of(action) || order_[step].empty()) return cost;
    cost.issue_us = 0;
    cost.blocks_host = true;
    cost.return_us = std::max(host.end_us - free_at_us, 0.0);
    return cost;
  }
  const Cost demand = evidence_.demand_of(action, times->work);
  cost.engine = demand.engine;
  cost.share = demand.share;
  cost.duration_us = times->end_us - times->start_us;
  cost.latency_us = latency_us;
  // The trace tells whether the call really waited: a small pageable upload doesn't, and a function may.
  const bool is_function = std::holds_alternative<HostCall>(action);
  cost.blocks_host = is_function ? host.end_us >= times->end_us
                                 : blocks_host(evidence_.plan, action) && host.end_us >= times->start_us;
  if (cost.blocks_host) {
    cost.issue_us = std::max(times->start_us - free_at_us - latency_us, 0.0);
    cost.return_us = std::max(host.end_us - times->end_us, 0.0);
  } else if (is_function && host.end_us > times->start_us) {
    cost.issue_us = std::max(times->start_us - host.start_us, 0.0);
  }
  return cost;
}

double WhatIf::time_us(const Edges& order, std::vector<Cost> costs) const {
  if (evidence_.plan.method.gated()) {
    for (Cost& cost : costs) cost.issue_us = cost.latency_us = 0;
  }
  double end_us = 0;
  for (const Placement& placement : place(order, costs, evidence_.device.copy_engines))
    end_us = std::max({end_us, placement.end_us, placement.returned_us});
  return end_us;
}

// Calls are slower under the tracer, so a simulation that is longer than the measured time is scaled down to it.
double WhatIf::saving_for(double changed_us) const {
  if (changed_us >= unchanged_us_) return 0;
  return (1 - changed_us / unchanged_us_) * evidence_.within_whole(unchanged_us_);
}

double WhatIf::unexplained_us() const {
  return std::max(evidence_.within_whole(evidence_.traced->typical.end_us()) - unchanged_us_, 0.0);
}

double WhatIf::saving_us(const std::function<void(size_t, Cost&)>& change) const {
  std::vector<Cost> costs = costs_;
  for (size_t step = 0; step < costs.size(); ++step) change(step, costs[step]);
  return saving_for(time_us(order_, std::move(costs)));
}

double WhatIf::saving_us(const Plan& changed) const {
  const Plan& plan = evidence_.plan;
  std::vector<Cost> costs;
  size_t original = 0;
  for (const Operation& operation : changed.steps) {
    Cost& cost = costs.emplace_back(Cost{event_call_us});
    if (operation.id == 0) {
      cost.blocks_host = std::holds_alternative<Sync>(operation.action);
      continue;
    }
    // The steps of the file are still in sequence, but some may have been dropped.
    while (plan.steps.at(original).id != operation.id) ++original;
    const Operation::Action& before = plan.steps[original].action;
    cost = costs_[original++];
    if (!std::holds_alternative<Copy>(before)) continue;
    const auto pinned_us = pageable_side(changed, operation.action) ? std::nullopt : evidence_.pinned_us(before);
    if (pinned_us) {
      cost.duration_us = std::min(cost.duration_us, *pinned_us);
      cost.issue_us = std::min(cost.issue_us, call_us);
      cost.return_us = std::min(cost.return_us, call_us);
    }
    if (!blocks_host(changed, operation.action) && std::exchange(cost.blocks_host, false)) cost.issue_us = call_us;
  }
  return saving_for(time_us(predecessors(changed, changed.steps), std::move(costs)));
}

std::optional<double> estimated_saving_us(const Evidence& evidence, const std::optional<Plan>& changed) {
  if (!changed || evidence.traced == nullptr || !evidence.whole_time_us()) return std::nullopt;
  return WhatIf(evidence).saving_us(*changed);
}

}  // namespace runner
