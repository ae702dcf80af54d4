#include "runner/diagnose/remedies.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "runner/diagnose/rules.hpp"

namespace runner {
namespace {

size_t add_stream(Plan& plan, const std::string& name) {
  plan.streams.push_back({name, Stream::Kind::created, true, 0});
  return plan.streams.size() - 1;
}

void move_to(size_t stream, Operation& operation) {
  std::visit(
      [&](auto& action) {
        if constexpr (requires { action.stream; }) action.stream = stream;
      },
      operation.action);
}

// `changed` has the original's steps, some of them moved to other streams. Those in `dropped` go, and events take over
// whatever order the data needs and has lost.
std::optional<Plan> reordered(const Plan& original, Plan changed, const std::set<size_t>& dropped) {
  const auto dependencies = dependencies_of(original, original.steps);
  if (!dependencies) return std::nullopt;
  Operations loose = std::exchange(changed.steps, {});
  // A mark orders nothing, and keeps the steps' numbers.
  for (const size_t step : dropped) loose[step].action = Mark();
  const Precedence order(changed, loose, predecessors(changed, loose));

  Edges lost(loose.size());
  std::map<size_t, size_t> event_after;
  for (size_t step = 0; step < loose.size(); ++step) {
    for (const size_t earlier : dependencies->data[step]) {
      if (order.before(earlier, step)) continue;
      lost[step].push_back(earlier);
      if (event_after.try_emplace(earlier, changed.events.size()).second)
        changed.events.push_back({fmt::format("after step {}", earlier)});
    }
  }
  for (size_t step = 0; step < loose.size(); ++step) {
    const auto add = [&](Operation::Action action) {
      changed.steps.push_back({std::move(action), loose[step].line, loose[step].span});
    };
    const auto stream = stream_of(loose[step].action);
    for (const size_t earlier : lost[step]) {
      if (stream) add(Wait{event_after.at(earlier), *stream});
      if (!stream) add(Sync{Sync::Target::event, event_after.at(earlier)});
    }
    if (!dropped.contains(step)) add(loose[step].action);
    if (event_after.contains(step)) add(Record{event_after.at(step), stream.value_or(0)});
  }
  return changed;
}

void pin_for(const Copy& copy, Plan& plan) {
  for (const Address& address : {copy.from, copy.to}) {
    Memory& memory = plan.buffers[address.buffer].memory;
    if (memory == Memory::pageable) memory = Memory::pinned;
  }
}

// A pageable copy also made the host wait, which later steps may have relied on.
std::optional<Plan> pin_buffers(const Plan& plan) {
  Plan changed = plan;
  for (const Operation& operation : plan.steps) {
    if (const auto* copy = std::get_if<Copy>(&operation.action); copy != nullptr && !copy->blocking)
      pin_for(*copy, changed);
  }
  return reordered(plan, std::move(changed), {});
}

// A step goes to the stream that its data comes from, or else to a new one.
std::optional<Plan> leave_default_stream(const Plan& plan) {
  const auto dependencies = dependencies_of(plan, plan.steps);
  if (!dependencies) return std::nullopt;
  Plan changed = plan;
  const size_t own = add_stream(changed, "in place of default");
  const auto is_legacy = [&](size_t stream) { return plan.streams[stream].kind == Stream::Kind::legacy; };
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    Operation& operation = changed.steps[step];
    const auto stream = stream_of(operation.action);
    if (auto* sync = std::get_if<Sync>(&operation.action);
        sync != nullptr && sync->target == Sync::Target::stream && is_legacy(sync->index))
      sync->index = own;
    if (!stream || !is_legacy(*stream)) continue;
    // What a function does with the default stream can't be changed from outside.
    if (const auto* call = std::get_if<HostCall>(&operation.action); call != nullptr && !call->is_callback)
      return std::nullopt;
    if (auto* copy = std::get_if<Copy>(&operation.action)) copy->blocking = false;
    const std::vector<size_t>& sources = dependencies->data[step];
    move_to(sources.empty() ? own : stream_of(changed.steps[std::ranges::max(sources)].action).value_or(own),
            operation);
  }
  return reordered(plan, std::move(changed), {});
}

std::optional<Plan> drop_waits(const Plan& plan, int line) {
  const std::vector<size_t> waits = needless_waits(plan, line);
  if (waits.empty()) return std::nullopt;
  Plan changed = plan;
  if (std::holds_alternative<Sync>(plan.steps[waits[0]].action))
    return reordered(plan, std::move(changed), {waits.begin(), waits.end() - 1});
  const size_t uploads = add_stream(changed, "uploads");
  const size_t downloads = add_stream(changed, "downloads");
  for (size_t step = waits.front(); step < plan.steps.size(); ++step) {
    auto* copy = std::get_if<Copy>(&changed.steps[step].action);
    if (copy == nullptr || !std::exchange(copy->blocking, false)) continue;
    copy->stream = plan.buffers[copy->to.buffer].memory == Memory::device ? uploads : downloads;
    pin_for(*copy, changed);
  }
  return reordered(plan, std::move(changed), {});
}

// Each run of launches, copies and sets in one stream becomes a graph.
std::optional<Plan> capture_graphs(const Plan& plan) {
  Plan changed = plan;
  changed.steps.clear();
  const size_t capture = add_stream(changed, "the graph");
  for (auto first = plan.steps.begin(); first != plan.steps.end();) {
    const auto stream = stream_of(first->action);
    const auto last = std::find_if(first, plan.steps.end(), [&](const Operation& operation) {
      return !is_device_work(operation.action) || holds_the_host(plan, operation.action) ||
             stream_of(operation.action) != stream;
    });
    if (last - first < 2) {
      changed.steps.push_back(*first++);
      continue;
    }
    changed.steps.push_back({GraphLaunch{changed.graphs.size(), stream.value_or(0)}, first->line, first->span});
    for (Operation& operation : changed.graphs.emplace_back(Graph{capture, {first, last}}).operations) {
      move_to(capture, operation);
    }
    first = last;
  }
  if (changed.graphs.size() == plan.graphs.size()) return std::nullopt;
  return changed;
}

std::optional<Plan> add_connections(Plan plan) {
  if (connections_of(plan) == most_connections) return std::nullopt;
  plan.process.environment[connections_variable] = std::to_string(most_connections);
  return plan;
}

// `change` says whether it changed the launch.
template <class Change>
std::optional<Plan> change_launches(Plan plan, int line, const Change& change) {
  bool changed = false;
  const auto apply = [&](Operations& operations) {
    for (Operation& operation : operations) {
      auto* launch = std::get_if<Launch>(&operation.action);
      if (launch != nullptr && operation.line == line && !launch->cluster && change(plan, *launch)) changed = true;
    }
  };
  apply(plan.steps);
  for (Graph& graph : plan.graphs) apply(graph.operations);
  if (!changed) return std::nullopt;
  return plan;
}

bool drop_unread_dimensions(const Plan& plan, Launch& launch) {
  const CodeFacts facts = facts_of(plan, launch.kernel);
  const double before = volume(launch.grid) * volume(launch.block);
  for (size_t i = 1; i < 3; ++i) {
    if (facts.ignores_block_index.at(i)) launch.grid.at(i) = 1;
    if (facts.ignores_thread_index.at(i)) launch.block.at(i) = 1;
  }
  return volume(launch.grid) * volume(launch.block) < before;
}

// Only a kernel that is given `threads` is known to find its place from any block size. `trig` writes one element for
// each thread of a block, so there the results would differ.
bool fill_warps(Launch& launch, int64_t warp_size) {
  if (!launch.threads || (!launch.kernel.own && launch.kernel.name == "trig")) return false;
  const int64_t along_x = launch.block[0];
  while (static_cast<int64_t>(volume(launch.block)) % warp_size != 0) ++launch.block[0];
  launch.grid = grid_for(*launch.threads, launch.block);
  return launch.block[0] != along_x;
}

}  // namespace

bool has_remedy(std::string_view code) {
  return contains({"pageable_copy", "default_stream_barrier", "sync_in_loop", "launch_bound", "queue_sharing",
                   "excess_threads", "partial_warp"},
                  code);
}

std::optional<Plan> with_remedy(const Plan& plan, std::string_view code, int line, const DeviceInfo& device) {
  if (code == "pageable_copy") return pin_buffers(plan);
  if (code == "default_stream_barrier") return leave_default_stream(plan);
  if (code == "sync_in_loop") return drop_waits(plan, line);
  if (code == "launch_bound") return capture_graphs(plan);
  if (code == "queue_sharing") return add_connections(plan);
  if (code == "excess_threads") return change_launches(plan, line, drop_unread_dimensions);
  if (code != "partial_warp") return std::nullopt;
  return change_launches(plan, line, [&](const Plan&, Launch& launch) { return fill_warps(launch, device.warp_size); });
}

}  // namespace runner
