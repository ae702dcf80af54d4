#include "runner/device/model/costs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "runner/device/device.hpp"
#include "runner/device/model/kernel_time.hpp"

namespace runner {
namespace {

double transfer_us(double bytes, double gb_per_s) { return bytes / gb_per_s / 1e3; }

class CostModel {
 public:
  CostModel(const Plan& plan, const Model& model) : plan_(plan), model_(model) {}

  Cost operator()(const Launch& launch) const {
    KernelTime time{volume(launch.grid) / model_.blocks_per_us};
    if (launch.kernel.own) time.busy_us = std::max(time.busy_us, declared_us(launch.kernel));
    if (!launch.kernel.own && !launch.kernel.estimate_us) time = builtin_time(plan_, launch, model_);
    Cost cost = queued(launch.kernel.estimate_us.value_or(model_.kernel_us + time.busy_us), Engine::compute,
                       share_of(plan_, launch, model_.device));
    cost.load = time.load;
    return cost;
  }

  Cost operator()(const HostCall& call) const {
    const RoutineCall& function = call.function;
    double busy_us = function.estimate_us.value_or(0);
    if (!function.estimate_us && !function.own) {
      const double rounds = 1.0 * std::max(std::get<int32_t>(function.arguments[3]), 0) *
                            std::max(std::get<int32_t>(function.arguments[4]), 0);
      busy_us = rounds / model_.cpu_adds_per_ns / 1e3;
    } else if (!function.estimate_us) {
      if (call.is_callback || !call.stream)
        throw PointError(Status::skipped, fmt::format("the model needs an 'estimate' for '{}'", function.name));
      busy_us = model_.kernel_us + declared_us(function);
    }
    if (call.is_callback) return queued(model_.callback_us + busy_us, Engine::none, 1);
    return call.stream ? queued(busy_us, Engine::compute, 1) : Cost{busy_us};
  }

  Cost operator()(const Prefetch& prefetch) const {
    return queued(model_.copy_us + transfer_us(static_cast<double>(prefetch.bytes), model_.migrate_gb_per_s),
                  prefetch.to_device ? Engine::upload : Engine::download, 1);
  }

  Cost operator()(const Allocation& allocation) const {
    const Buffer& buffer = plan_.buffers[allocation.buffer];
    if (allocation.stream || buffer.memory == Memory::pageable) return {model_.event_call_us};
    Cost cost{model_.alloc_us};
    if (is_page_locked(buffer.memory))
      cost.issue_us += transfer_us(static_cast<double>(buffer.bytes), model_.pin_gb_per_s) / 2;
    cost.blocks_host = allocation.frees;
    return cost;
  }

  Cost operator()(const GraphLaunch& launch) const {
    double end_us = 0;
    for (const Placement& part : place_graph(plan_, plan_.graphs[launch.graph], model_))
      end_us = std::max(end_us, part.end_us);
    return queued(end_us, Engine::none, 1);
  }

  Cost operator()(const Copy& copy) const {
    const Memory from = plan_.buffers[copy.from.buffer].memory;
    const Memory to = plan_.buffers[copy.to.buffer].memory;
    double gb_per_s = model_.host_copy_gb_per_s;
    Engine engine = Engine::none;
    if (from == Memory::device && to == Memory::device) {
      gb_per_s = model_.memory_gb_per_s / 2;
      engine = Engine::compute;
    } else if (to == Memory::device) {
      gb_per_s = from == Memory::pageable ? model_.pageable_upload_gb_per_s : model_.pinned_upload_gb_per_s;
      engine = Engine::upload;
    } else if (from == Memory::device) {
      gb_per_s = to == Memory::pageable ? model_.pageable_download_gb_per_s : model_.pinned_download_gb_per_s;
      engine = Engine::download;
    }
    Cost cost = queued(model_.copy_us + transfer_us(static_cast<double>(copy.bytes), gb_per_s), engine, 1);
    if (engine == Engine::upload || engine == Engine::download)
      cost.load = std::min(gb_per_s / model_.duplex_gb_per_s, 1.0);
    cost.blocks_host = blocks_host(plan_, copy);
    cost.return_us = model_.sync_us;
    return cost;
  }

  Cost operator()(const Set& set) const {
    const bool on_device = plan_.buffers[set.target.buffer].memory == Memory::device;
    const double gb_per_s = on_device ? model_.memory_gb_per_s : model_.pinned_download_gb_per_s;
    return queued(model_.kernel_us + transfer_us(static_cast<double>(set.bytes), gb_per_s),
                  on_device ? Engine::compute : Engine::download, 1);
  }

  Cost operator()(const Record& /*record*/) const { return {model_.event_call_us, model_.start_us}; }
  Cost operator()(const Wait& /*wait*/) const { return {model_.event_call_us}; }

  Cost operator()(const Sync& sync) const {
    Cost cost;
    cost.blocks_host = true;
    cost.return_us = sleeps(plan_, sync) ? model_.blocking_sync_us : model_.sync_us;
    return cost;
  }

  Cost operator()(const Mark& /*mark*/) const { return {}; }
  Cost operator()(const Elapsed& /*elapsed*/) const { return {}; }

 private:
  // The time of its `bytes` or its `flops` at the device's best, whichever is longer.
  [[nodiscard]] double declared_us(const RoutineCall& invoked) const {
    if (!invoked.estimate_us && invoked.bytes == 0 && invoked.flops == 0) {
      throw PointError(Status::skipped,
                       fmt::format("the model needs an 'estimate', 'bytes' or 'flops' for '{}'", invoked.name));
    }
    return std::max(transfer_us(invoked.bytes, model_.memory_gb_per_s),
                    invoked.flops / static_cast<double>(model_.device.peak_gflop_per_s) / 1e3);
  }

  [[nodiscard]] Cost queued(double duration_us, Engine engine, double share) const {
    return {model_.call_us, model_.start_us, duration_us, engine, share};
  }

  const Plan& plan_;
  const Model& model_;
};

Cost price(const Plan& plan, const Model& model, const Operation& operation) {
  // Far past any timeout, and far enough from infinity to add up.
  constexpr double longest_us = 1e18;
  const Cost cost = std::visit(CostModel(plan, model), operation.action);
  if (cost.issue_us + cost.duration_us <= longest_us) return cost;
  throw PointError(Status::skipped, fmt::format("the step on line {} would take thousands of years", operation.line));
}

}  // namespace

std::vector<Placement> place_graph(const Plan& plan, const Graph& graph, const Model& model) {
  std::vector<Cost> costs;
  for (const Operation& operation : graph.operations) {
    Cost& cost = costs.emplace_back(price(plan, model, operation));
    cost.issue_us = cost.latency_us = 0;
    cost.blocks_host = false;
    const auto* launch = std::get_if<Launch>(&operation.action);
    if (launch != nullptr && !launch->kernel.estimate_us) cost.duration_us += model.graph_node_us - model.kernel_us;
  }
  return place(predecessors(plan, graph.operations), costs, model.device.copy_engines);
}

// Streams get their hardware queues in turn.
std::vector<Cost> costs_of(const Plan& plan, const Model& model) {
  std::vector<std::optional<size_t>> last_in_queue(connections_of(plan));
  std::vector<Cost> costs;
  for (const Operation& operation : plan.steps) {
    Cost cost = price(plan, model, operation);
    if (const auto* launch = std::get_if<Launch>(&operation.action)) {
      cost.behind = std::exchange(last_in_queue[launch->stream % last_in_queue.size()], costs.size());
    }
    costs.push_back(cost);
  }
  return costs;
}

}  // namespace runner
