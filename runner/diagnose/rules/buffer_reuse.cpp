// A step waits for another stream only because it overwrites a buffer that the other stream is still reading.
#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/diagnose/edits.hpp"
#include "runner/diagnose/rule.hpp"
#include "runner/diagnose/what_if.hpp"
#include "runner/support/overloaded.hpp"

namespace runner::rules::buffer_reuse {
namespace {

// A range of a buffer that is filled and read, again and again.
struct Slot {
  int64_t end = 0;
  bool was_read = true;
  size_t fillings = 0;
};

// For each step that touches a buffer, which filling of which slot it uses.
struct Use {
  size_t step = 0;
  int64_t slot = 0;  // its start
  size_t filling = 0;
};

void replace_buffer(size_t old_buffer, size_t new_buffer, Operation::Action& action) {
  const auto replace = [&](Address& address) {
    if (address.buffer == old_buffer) address.buffer = new_buffer;
  };
  const auto in_arguments = [&](RoutineCall& call) {
    for (Argument& argument : call.arguments) {
      if (auto* address = std::get_if<Address>(&argument)) replace(*address);
    }
  };
  std::visit(Overloaded{[&](Launch& launch) { in_arguments(launch.kernel); },
                        [&](HostCall& call) { in_arguments(call.function); },
                        [&](Copy& copy) {
                          replace(copy.from);
                          replace(copy.to);
                        },
                        [&](Set& set) { replace(set.target); }, [](auto&) {}},
             action);
}

// How the steps use one buffer as slots, each of which is overwritten whole before it is read.
class Slots {
 public:
  // Adds a step's accesses to the buffer. Returns false if they don't fit that pattern.
  bool add(size_t step, const std::vector<Access>& own) {
    const int64_t begin = std::ranges::min(own, {}, &Access::begin).begin;
    const int64_t end = std::ranges::max(own, {}, &Access::end).end;
    const bool reads = std::ranges::any_of(own, [](const Access& access) { return access.use.reads; });
    const auto next = slots_.upper_bound(begin);
    const bool is_new = next == slots_.begin() || std::prev(next)->second.end <= begin;
    if (is_new && (reads || (next != slots_.end() && next->first < end))) return false;
    auto& [start, slot] = is_new ? *slots_.emplace(begin, Slot{end}).first : *std::prev(next);
    const bool fills = !reads && slot.was_read;
    if (fills && (own.size() > 1 || own[0].pitch > 0 || begin != start || end != slot.end)) return false;
    // The user's code is taken to stay in the slot that it is pointed at.
    if (end > slot.end && std::ranges::any_of(own, &Access::is_known)) return false;
    if (fills) ++slot.fillings;
    slot.was_read = reads;
    uses_.push_back({step, start, slot.fillings});
    return true;
  }

  [[nodiscard]] size_t count() const { return slots_.size(); }

  // Makes the fillings of each slot alternate between the buffer and a twin, so that the last is in the buffer.
  void alternate(size_t buffer, Plan& plan) const {
    const size_t twin = plan.buffers.size();
    plan.buffers.push_back(plan.buffers[buffer]);
    plan.buffers.back().name += " (second)";
    for (const Use& use : uses_) {
      if ((slots_.at(use.slot).fillings - use.filling) % 2 == 1)
        replace_buffer(buffer, twin, plan.steps[use.step].action);
    }
  }

 private:
  std::map<int64_t, Slot> slots_;  // by their starts
  std::vector<Use> uses_;
};

std::optional<Slots> slots_of(size_t buffer, const std::vector<std::vector<Access>>& accesses, const Plan& plan) {
  if (plan.buffers[buffer].transient) return std::nullopt;
  Slots slots;
  for (size_t step = 0; step < accesses.size(); ++step) {
    std::vector<Access> own;
    std::ranges::copy_if(accesses[step], std::back_inserter(own),
                         [&](const Access& access) { return access.buffer == buffer; });
    if (own.empty()) continue;
    if (std::holds_alternative<GraphLaunch>(plan.steps[step].action) || std::ranges::any_of(own, &Access::assumed) ||
        !slots.add(step, own))
      return std::nullopt;
  }
  return slots;
}

// The waits directly ahead of a step: those of its stream, and the host's for an event or a stream.
void add_waits_ahead_of(size_t writer, const Plan& plan, std::set<size_t>& waits) {
  const auto stream = stream_of(plan.steps[writer].action);
  bool is_next_call = true;
  for (size_t step = writer; step-- > 0;) {
    const Operation::Action& action = plan.steps[step].action;
    const auto* sync = std::get_if<Sync>(&action);
    const bool in_stream = stream_of(action) == stream;
    if (in_stream && !std::holds_alternative<Wait>(action) && sync == nullptr) return;
    if (is_work(action)) is_next_call = false;
    if (sync != nullptr ? is_next_call && sync->target != Sync::Target::device : in_stream) waits.insert(step);
  }
}

struct Doubled {
  Plan plan;
  std::set<size_t> buffers;
};

// The buffers with the fewest slots hold a pipeline back. They all get a twin at once, since one alone may gain
// nothing.
std::optional<Doubled> doubled(const Evidence& evidence) {
  const Dependencies* dependencies = evidence.can_overlap() ? evidence.dependencies() : nullptr;
  if (dependencies == nullptr || dependencies->reuses.empty()) return std::nullopt;
  std::map<size_t, std::set<size_t>> writers;  // by buffer
  for (const Reuse& reuse : dependencies->reuses) writers[reuse.buffer].insert(reuse.writer);
  const auto accesses = accesses_of(evidence.plan, evidence.plan.steps);
  std::map<size_t, std::map<size_t, Slots>> by_count;  // and then by buffer
  for (const auto& [buffer, steps] : writers) {
    if (const auto slots = slots_of(buffer, accesses, evidence.plan)) by_count[slots->count()].emplace(buffer, *slots);
  }
  if (by_count.empty()) return std::nullopt;
  Doubled result{evidence.plan, {}};
  std::set<size_t> dropped;
  for (const auto& [buffer, slots] : by_count.begin()->second) {
    slots.alternate(buffer, result.plan);
    result.buffers.insert(buffer);
    for (const size_t writer : writers[buffer]) add_waits_ahead_of(writer, evidence.plan, dropped);
  }
  if (dropped.empty()) return std::nullopt;
  auto changed = keeping_data_order(Evidence(result.plan, evidence.device), result.plan, dropped);
  if (!changed) return std::nullopt;
  return Doubled{std::move(*changed), std::move(result.buffers)};
}

void examine(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  const auto change = doubled(evidence);
  if (!change) return;
  const double saving_us = WhatIf(evidence).saving_us(change->plan);
  // Reusing a buffer is no mistake unless it costs time.
  if (evidence.is_minor(saving_us)) return;
  Words names;
  for (const size_t buffer : change->buffers) names.push_back(plan.buffers[buffer].name);
  std::set<StepId> named;
  for (const Reuse& reuse : evidence.dependencies()->reuses) {
    const Operation& writer = plan.steps[reuse.writer];
    if (!change->buffers.contains(reuse.buffer) || !named.insert(writer.id).second) continue;
    findings.push_back(finding_at(
        writer,
        fmt::format("{} waits for {} only because it overwrites '{}', which that step is still reading.",
                    step_title(plan, writer), step_title(plan, plan.steps[reuse.reader]),
                    plan.buffers[reuse.buffer].name),
        fmt::format("Try a second buffer like '{}', and use the two in turns.", joined(names, "', and one like '")),
        saving_us));
  }
}

std::optional<Plan> remedy(const Evidence& evidence, StepId /*step*/) {
  auto change = doubled(evidence);
  return change ? std::optional(std::move(change->plan)) : std::nullopt;
}

}  // namespace

const Rule rule{.needs = Rule::Needs::timeline, .examine = examine, .remedy = remedy};

}  // namespace runner::rules::buffer_reuse
