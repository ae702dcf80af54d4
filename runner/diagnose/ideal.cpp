#include "runner/diagnose/ideal.hpp"

#include <algorithm>
#include <cmath>

#include "runner/diagnose/edits.hpp"

namespace runner {
namespace {

// The work of one of a graph's steps, among that of the graph's launch.
std::span<const DeviceWork> work_in_graph(const std::optional<StepTimes>& launch, size_t step) {
  return std::ranges::equal_range(launch.value_or(StepTimes()).work, std::optional(step), {},
                                  &DeviceWork::step_in_graph);
}

bool knows_steps_in_graph(const std::optional<StepTimes>& launch) {
  return launch &&
         std::ranges::all_of(launch->work, [](const DeviceWork& work) { return work.step_in_graph.has_value(); });
}

bool is_wholly_traced(const Evidence& evidence) {
  const Plan& plan = evidence.plan;
  if (std::ranges::any_of(plan.code, [](const OwnCode& code) { return code.routine.facts.launches_kernels; }))
    return false;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const Operation::Action& action = plan.steps[step].action;
    const auto* copy = std::get_if<Copy>(&action);
    if (is_work(action) && !evidence.times[step] && (copy == nullptr || copy->bytes > 0)) return false;
    if (std::holds_alternative<GraphLaunch>(action) && !knows_steps_in_graph(evidence.times[step])) return false;
  }
  return true;
}

// The timed steps with each graph's steps in place of its launch, and the least that each of them takes.
class Inlined {
 public:
  Inlined(const Evidence& evidence, const std::set<StepId>& shortened)
      : evidence_(evidence),
        shortened_(shortened),
        alone_(times_by_step(evidence.traced->alone, evidence.plan.steps.size())) {
    const Plan& plan = evidence.plan;
    if (!plan.graphs.empty()) copy_.emplace(plan).steps.clear();
    for (size_t step = 0; step < plan.steps.size(); ++step) {
      const auto* launch = std::get_if<GraphLaunch>(&plan.steps[step].action);
      if (launch != nullptr && copy_) {
        add_graph(step, *launch, *copy_);
      } else {
        add(plan.steps[step], evidence.times[step].value_or(StepTimes()).work, alone_[step].value_or(StepTimes()).work);
      }
    }
  }

  [[nodiscard]] std::optional<double> least_us() const {
    if (!evidence_.is_minor(shortened_us_) && shortened_us_ > 0) return std::nullopt;
    const auto own = copy_ ? dependencies_of(*copy_, copy_->steps) : std::nullopt;
    if (copy_ && !own) return std::nullopt;
    const Dependencies* dependencies = own ? &*own : evidence_.dependencies();
    if (dependencies == nullptr) return std::nullopt;
    return least_time_us(dependencies->flow, costs_, evidence_.device.copy_engines);
  }

 private:
  void add(const Operation& operation, std::span<const DeviceWork> traced, std::span<const DeviceWork> alone) {
    if (copy_) copy_->steps.push_back(operation);
    Cost& cost = costs_.emplace_back(evidence_.demand_of(operation.action, traced));
    cost.duration_us = std::min({busy_us(traced), alone.empty() ? HUGE_VAL : busy_us(alone),
                                 evidence_.pinned_us(operation.action).value_or(HUGE_VAL)});
    if (shortened_.contains(operation.id)) {
      shortened_us_ += busy_us(traced);
      cost.duration_us = 0;
    }
    // Other kernels can use what a kernel's last wave leaves.
    const auto* launch = std::get_if<Launch>(&operation.action);
    const double waves = launch != nullptr ? waves_of(evidence_.plan, *launch, evidence_.device) : 0;
    if (waves > 1) cost.share = waves / std::ceil(waves);
  }

  // A graph runs in streams of its own, which fork from the stream that it is launched in and join it again.
  void add_graph(size_t step, const GraphLaunch& launch, Plan& plan) {
    const Graph& graph = evidence_.plan.graphs[launch.graph];
    const auto inner = [&](size_t stream) {
      const auto [known, added] = streams_.try_emplace({launch.graph, stream});
      if (added) known->second = add_stream(plan, "the graph", true);
      return known->second;
    };
    const auto link = [&](size_t from, size_t to) {
      const size_t event = add_event(plan, "the graph");
      add(inserted(Record{event, from}), {}, {});
      add(inserted(Wait{event, to}), {}, {});
    };
    link(launch.stream, inner(graph.capture_stream));
    for (size_t i = 0; i < graph.operations.size(); ++i) {
      add(graph.operations[i], work_in_graph(evidence_.times[step], i), work_in_graph(alone_[step], i));
      if (const auto stream = stream_of(graph.operations[i].action)) move_to(inner(*stream), plan.steps.back());
    }
    link(inner(graph.capture_stream), launch.stream);
  }

  const Evidence& evidence_;
  const std::set<StepId>& shortened_;
  std::vector<std::optional<StepTimes>> alone_;
  std::optional<Plan> copy_;                             // only if there are graphs
  std::map<std::pair<size_t, size_t>, size_t> streams_;  // by graph, and by the stream in its steps
  std::vector<Cost> costs_;
  double shortened_us_ = 0;
};

}  // namespace

std::optional<double> ideal_us(const Evidence& evidence, const std::set<StepId>& shortened) {
  const Method& method = evidence.plan.method;
  const auto time_us = evidence.whole_time_us();
  if (!time_us || (!method.gated() && method.clock != "wall") || evidence.traced == nullptr ||
      evidence.traced->typical.work.empty() || !is_wholly_traced(evidence))
    return std::nullopt;
  const auto least_us = Inlined(evidence, shortened).least_us();
  // The traced pass may have been a slow one, and what was measured is known to be possible.
  return least_us ? std::optional(std::min(*least_us, *time_us)) : std::nullopt;
}

}  // namespace runner
