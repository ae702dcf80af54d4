#include "runner/measure/labels.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/device/device.hpp"
#include "runner/plan/describe.hpp"
#include "runner/support/overloaded.hpp"

namespace runner {
namespace {

// How many records a trace must have of a step. The GPU takes no part in a copy from host to host, or in one of no
// bytes, and managed pages may move by faults instead.
size_t least_records(const Plan& plan, const Operation::Action& action) {
  const auto memory = [&](const Address& address) { return plan.buffers[address.buffer].memory; };
  const auto crosses = [&](const Address& one, const Address& other) {
    return memory(one) == Memory::device && memory(other) != Memory::managed;
  };
  if (const auto* launch = std::get_if<GraphLaunch>(&action)) {
    size_t records = 0;
    for (const Operation& part : plan.graphs[launch->graph].operations) records += least_records(plan, part.action);
    return records;
  }
  const bool appears =
      std::visit(Overloaded{[](const Launch&) { return true; },
                            [&](const Copy& copy) {
                              return copy.bytes > 0 && (crosses(copy.from, copy.to) || crosses(copy.to, copy.from));
                            },
                            [&](const Set& set) { return set.bytes > 0 && memory(set.target) == Memory::device; },
                            [](const auto&) { return false; }},
                 action);
  return appears ? 1 : 0;
}

void require_complete(const Plan& plan, const Timeline& timeline) {
  std::vector<size_t> records(plan.steps.size());
  for (const DeviceWork& work : timeline.work) {
    if (work.step) ++records.at(*work.step);
  }
  for (size_t step = 0; step < records.size(); ++step) {
    if (records[step] >= least_records(plan, plan.steps[step].action)) continue;
    throw PointError(Status::failed,
                     fmt::format("the trace has no record of {}'{}'", records[step] > 0 ? "part of " : "",
                                 describe(plan, plan.steps[step].action)));
  }
}

// The driver may carry out a copy or a set as a kernel, so only a launch has a shape to compare.
bool can_be(const Plan& plan, const Operation::Action& action, const DeviceWork& work) {
  const auto* launch = std::get_if<Launch>(&action);
  if (launch != nullptr) return launch->grid == work.grid && launch->block == work.block;
  return least_records(plan, action) > 0;
}

// Matches the nodes of one graph launch with the graph's steps, in the order of capture. A function may add any number
// of nodes, so matching works inwards from both ends, and what is left is a function's if only one remains.
void find_steps_in_graph(const Plan& plan, const Graph& graph, std::span<DeviceWork> nodes) {
  std::vector<size_t> candidates;
  for (size_t i = 0; i < graph.operations.size(); ++i) {
    const auto* call = std::get_if<HostCall>(&graph.operations[i].action);
    if (is_device_work(graph.operations[i].action) || (call != nullptr && !call->is_callback && call->stream))
      candidates.push_back(i);
  }
  std::ranges::stable_sort(nodes, {}, &DeviceWork::graph_node);
  std::span<size_t> steps = candidates;
  for (const bool from_front : {true, false}) {
    while (!steps.empty() && !nodes.empty()) {
      const size_t step = from_front ? steps.front() : steps.back();
      DeviceWork& node = from_front ? nodes.front() : nodes.back();
      if (!can_be(plan, graph.operations[step].action, node)) break;
      // The pieces of one copy have the same node.
      const auto pieces = std::ranges::equal_range(nodes, node.graph_node, {}, &DeviceWork::graph_node);
      for (DeviceWork& piece : pieces) piece.step_in_graph = step;
      steps = steps.subspan(from_front ? 1 : 0, steps.size() - 1);
      nodes = nodes.subspan(from_front ? pieces.size() : 0, nodes.size() - pieces.size());
    }
  }
  if (steps.size() != 1) return;
  for (DeviceWork& node : nodes) node.step_in_graph = steps[0];
}

void find_steps_in_graphs(const Plan& plan, std::vector<DeviceWork>& work) {
  for (auto first = work.begin(), last = first; first != work.end(); first = last) {
    last = std::find_if(first, work.end(), [&](const DeviceWork& item) { return item.step != first->step; });
    const auto* launch = first->step ? std::get_if<GraphLaunch>(&plan.steps[*first->step].action) : nullptr;
    if (launch != nullptr) find_steps_in_graph(plan, plan.graphs[launch->graph], {first, last});
  }
}

// The plan's stream for work that has a step. In a graph, the stream that it was captured in stands for the one that
// the graph is launched in.
std::optional<size_t> planned_stream(const Plan& plan, const Operation& step, const Operation& operation) {
  const auto* launch = std::get_if<GraphLaunch>(&step.action);
  const auto own = stream_of(operation.action);
  return launch != nullptr && own == plan.graphs[launch->graph].capture_stream ? launch->stream : own;
}

// Names the work of launches, copies and sets, and joins its pieces. Work in one stream runs in turn, so where
// timestamps say otherwise, as they can by a little, the later one is taken to start when the earlier one ends.
std::vector<DeviceWork> with_planned_names(const Plan& plan, std::vector<DeviceWork> traced,
                                           std::map<std::string, std::string>& stream_names) {
  std::vector<DeviceWork> all;
  // By stream and, since a graph's branch isn't ordered with the stream that it was captured in, by that graph's step.
  std::map<std::pair<size_t, std::optional<size_t>>, double> busy_until_us;
  for (DeviceWork& work : traced) {
    const Operation* operation = operation_of(plan, work);
    if (operation == nullptr || !work.step || !is_device_work(operation->action)) {
      all.push_back(std::move(work));
      continue;
    }
    const Operation& step = plan.steps[*work.step];
    const size_t stream = planned_stream(plan, step, *operation).value_or(0);
    const auto branch = stream == stream_of(step.action) ? std::nullopt : work.step;
    double& until_us = busy_until_us.try_emplace({stream, branch}, work.time.start_us).first->second;
    const Period time{std::max(work.time.start_us, until_us), std::max(work.time.end_us, until_us)};
    until_us = time.end_us;
    if (!all.empty() && all.back().step == work.step && all.back().step_in_graph == work.step_in_graph) {
      all.back().time.end_us = time.end_us;
      continue;
    }
    if (work.graph_node == 0) stream_names.try_emplace(work.stream, plan.streams[stream].name);
    DeviceWork& named = all.emplace_back(work_of(plan, operation->action));
    named.stream = plan.streams[stream].name;
    named.time = time;
    named.call = work.call;
    named.graph_node = work.graph_node;
    named.step = work.step;
    named.step_in_graph = work.step_in_graph;
  }
  return all;
}

// A function may use any stream. One that no launch, copy or set has shown is taken for the step's own stream, unless
// that is known to be another. The rest keep the tracer's numbers.
void name_streams_of_functions(const Plan& plan, std::vector<DeviceWork>& all,
                               std::map<std::string, std::string>& stream_names) {
  std::set<std::string> taken;
  for (const auto& [traced, name] : stream_names) taken.insert(name);
  for (DeviceWork& work : all) {
    const Operation* operation = operation_of(plan, work);
    if (operation != nullptr && is_device_work(operation->action)) continue;
    if (operation != nullptr && work.step) {
      const auto stream = planned_stream(plan, plan.steps[*work.step], *operation);
      const std::string name = stream ? plan.streams[*stream].name : "default";
      if (work.graph_node != 0) work.stream = name;
      if (work.graph_node == 0 && !stream_names.contains(work.stream) && taken.insert(name).second)
        stream_names[work.stream] = name;
    }
    if (const auto known = stream_names.find(work.stream); known != stream_names.end()) work.stream = known->second;
  }
}

}  // namespace

void label_with_steps(const Plan& plan, Timeline& timeline) {
  require_complete(plan, timeline);
  find_steps_in_graphs(plan, timeline.work);
  std::map<std::string, std::string> stream_names;
  timeline.work = with_planned_names(plan, std::move(timeline.work), stream_names);
  name_streams_of_functions(plan, timeline.work, stream_names);
}

const Operation* operation_of(const Plan& plan, const DeviceWork& work) {
  if (!work.step) return nullptr;
  const Operation& step = plan.steps[*work.step];
  if (!work.step_in_graph) return &step;
  return &plan.graphs[std::get<GraphLaunch>(step.action).graph].operations[*work.step_in_graph];
}

}  // namespace runner
