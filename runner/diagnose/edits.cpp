#include "runner/diagnose/edits.hpp"

#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "runner/support/overloaded.hpp"

namespace runner {
namespace {

bool is_blocking_copy(const Operation& step) {
  const auto* copy = std::get_if<Copy>(&step.action);
  return copy != nullptr && copy->blocking;
}

// The dependencies of the steps `before` that the steps `after` no longer keep.
Edges lost_edges(const Operations& before, const Dependencies& needed, const Operations& after,
                 const StepOrder& order) {
  Edges lost(after.size());
  for (size_t step = 0; step < after.size(); ++step) {
    for (const size_t earlier : needed.data[step]) {
      // A blocking upload promises to have read its source, which the order of the steps doesn't show.
      const bool needs_promise = needed.order.is_promised(earlier, step) ||
                                 (is_blocking_copy(before[earlier]) && !is_blocking_copy(after[earlier]));
      const bool is_kept = needs_promise ? order.is_promised(earlier, step) : order.observed.before(earlier, step);
      if (!is_kept) lost[step].push_back(earlier);
    }
  }
  return lost;
}

}  // namespace

size_t add_stream(Plan& plan, const std::string& name, bool non_blocking) {
  plan.streams.push_back({name, Stream::Kind::created, non_blocking, 0});
  return plan.streams.size() - 1;
}

size_t add_event(Plan& plan, const std::string& name) {
  plan.events.push_back({name});
  return plan.events.size() - 1;
}

void move_to(size_t stream, Operation& operation) {
  std::visit(
      [&](auto& action) {
        if constexpr (requires { action.stream; }) action.stream = stream;
      },
      operation.action);
}

void pin_buffers_of(const Copy& copy, Plan& plan) {
  for (const Address& address : {copy.from, copy.to}) {
    Memory& memory = plan.buffers[address.buffer].memory;
    if (memory == Memory::pageable) memory = Memory::pinned;
  }
}

std::optional<Plan> keeping_data_order(const Evidence& original, Plan changed, const std::set<size_t>& dropped) {
  const Dependencies* needed = original.dependencies();
  if (needed == nullptr) return std::nullopt;
  Operations loose = std::exchange(changed.steps, {});
  // A mark orders nothing, and keeps the steps' positions.
  for (const size_t step : dropped) loose[step].action = Mark();
  const auto order = StepOrder::of(changed, loose);
  if (!order) return std::nullopt;

  const Edges lost = lost_edges(original.plan.steps, *needed, loose, *order);
  std::map<size_t, size_t> event_after;
  for (const size_t earlier : lost | std::views::join) {
    if (!event_after.contains(earlier))
      event_after[earlier] = add_event(changed, fmt::format("after step {}", earlier));
  }
  for (size_t step = 0; step < loose.size(); ++step) {
    const auto stream = stream_of(loose[step].action);
    for (const size_t earlier : lost[step]) {
      const size_t event = event_after.at(earlier);
      changed.steps.push_back(stream ? inserted(Wait{event, *stream}) : inserted(Sync{Sync::Target::event, event}));
    }
    if (!dropped.contains(step)) changed.steps.push_back(std::move(loose[step]));
    if (event_after.contains(step)) changed.steps.push_back(inserted(Record{event_after.at(step), stream.value_or(0)}));
  }
  return changed;
}

std::string advice_on_events(const Plan& changed) {
  constexpr size_t most_named = 3;
  std::map<size_t, const Operation*> recorded_after;
  std::vector<size_t> awaited;
  const Operation* last = nullptr;
  Words pairs;
  for (const Operation& step : changed.steps) {
    if (step.id == 0) {
      std::visit(Overloaded{[&](const Record& record) { recorded_after[record.event] = last; },
                            [&](const Wait& wait) { awaited.push_back(wait.event); },
                            [&](const Sync& sync) { awaited.push_back(sync.index); }, [](const auto&) {}},
                 step.action);
      continue;
    }
    last = &step;
    for (const size_t event : std::exchange(awaited, {})) {
      if (recorded_after[event] == nullptr) continue;
      const std::string pair =
          fmt::format("{} wait for {}", step_title(changed, step), step_title(changed, *recorded_after[event]));
      if (pairs.size() <= most_named && !contains(pairs, pair)) pairs.push_back(pair);
    }
  }
  if (pairs.size() > most_named) pairs.back() = "so on for the other steps that share data";
  return pairs.empty() ? ""
                       : fmt::format(" To keep the data in order, use events to make {}.", joined(pairs, ", and "));
}

const char* advice_on_own_block(const Launch& launch) {
  return launch.kernel.own ? " Adapt the kernel first, if it assumes its present block size." : "";
}

std::optional<Plan> with_launches_changed(const Plan& plan, StepId step, const std::function<bool(Launch&)>& change) {
  Plan changed = plan;
  bool any = false;
  const auto apply = [&](Operations& operations) {
    for (Operation& operation : operations) {
      auto* launch = operation.id == step ? std::get_if<Launch>(&operation.action) : nullptr;
      if (launch != nullptr && !launch->cluster && !launch->cooperative && change(*launch)) any = true;
    }
  };
  apply(changed.steps);
  for (Graph& graph : changed.graphs) apply(graph.operations);
  return any ? std::optional(std::move(changed)) : std::nullopt;
}

// A built-in that has data but no `n` writes one element for each thread of a block, so its results would change.
bool can_take_block(const Plan& plan, const Launch& launch, const Extents& block) {
  const auto bound = static_cast<double>(facts_of(plan, launch.kernel).max_threads);
  return launch.threads && (launch.kernel.own || coverage_of(launch) || !has_data(launch.kernel)) &&
         (bound == 0 || volume(block) <= bound);
}

bool set_block(const Plan& plan, const Extents& block, Launch& launch) {
  if (!launch.threads || launch.block == block || !can_take_block(plan, launch, block)) return false;
  launch.block = block;
  launch.grid = grid_for(*launch.threads, block);
  return true;
}

}  // namespace runner
