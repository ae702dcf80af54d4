#include "runner/planner/timers.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "runner/support/overloaded.hpp"

namespace runner {
namespace {

// Switches to a new event whenever a record would overwrite one that `is_read`. Returns the event of each record, by
// its step. Waits follow the switch. One that comes before any record finds an idle event, as it did before.
std::vector<size_t> keep_read_records(Plan& plan, const std::vector<bool>& is_read) {
  std::vector<size_t> current(plan.events.size());
  std::iota(current.begin(), current.end(), 0);
  std::vector<bool> is_taken(plan.events.size());
  std::vector<size_t> event_at(plan.steps.size());
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    std::visit(Overloaded{[&](Record& record) {
                            if (is_taken[record.event]) {
                              current[record.event] = plan.events.size();
                              plan.events.push_back(plan.events[record.event]);
                            }
                            is_taken[record.event] = is_read[step];
                            event_at[step] = record.event = current[record.event];
                          },
                          [&](Wait& wait) { wait.event = current[wait.event]; },
                          [&](Sync& sync) {
                            if (sync.target == Sync::Target::event) sync.index = current[sync.index];
                          },
                          [](auto&) {}},
               plan.steps[step].action);
  }
  return event_at;
}

}  // namespace

size_t Timers::add_elapsed(const std::string& name, Span span, Turn turn) {
  Use& use = uses_[name];
  const bool is_next_turn = turn.loop != nullptr && turn.loop == use.latest.loop && turn.serial != use.latest.serial;
  if (use.count > 0 && !is_next_turn) {
    throw InputError(span, fmt::format("'{}' would be taken twice in one sample; use two names, or an 'if'. Only an "
                                       "'elapsed' in a loop can recur, once in each turn",
                                       name));
  }
  use = {turn, use.count + 1};
  plan_.timers.push_back(name);
  return plan_.timers.size() - 1;
}

// In a loop, an `elapsed` reads the latest record before it. Otherwise it reads the last of the pass.
size_t Timers::record_read_by(size_t step, size_t event, const Records& records) const {
  const Operation& operation = plan_.steps[step];
  const Use& use = uses_.at(plan_.timers[std::get<Elapsed>(operation.action).timer]);
  const std::vector<size_t>& steps = records[event];
  const auto later = std::ranges::upper_bound(steps, step);
  if (use.latest.loop != nullptr && later != steps.begin()) return *std::prev(later);
  if (use.count == 1 || steps.size() == 1) return steps.back();
  throw InputError(operation.span, fmt::format("'{}' is recorded several times, but not before this step's first turn; "
                                               "put the 'elapsed' after the 'record'",
                                               plan_.events[event].name));
}

void Timers::separate_turns() {
  if (std::ranges::none_of(uses_, [](const auto& use) { return use.second.latest.loop != nullptr; })) return;
  Records records(plan_.events.size());
  for (size_t step = 0; step < plan_.steps.size(); ++step) {
    if (const auto* record = std::get_if<Record>(&plan_.steps[step].action)) records[record->event].push_back(step);
  }
  std::vector<bool> is_read(plan_.steps.size());
  std::vector<std::pair<size_t*, size_t>> readers;  // an event of an `elapsed`, and the step whose record it means
  std::set<std::tuple<std::string_view, size_t, size_t>> samples;
  for (size_t step = 0; step < plan_.steps.size(); ++step) {
    auto* elapsed = std::get_if<Elapsed>(&plan_.steps[step].action);
    if (elapsed == nullptr) continue;
    const size_t from = record_read_by(step, elapsed->from_event, records);
    const size_t to = record_read_by(step, elapsed->to_event, records);
    if (!samples.emplace(plan_.timers[elapsed->timer], from, to).second) {
      throw InputError(plan_.steps[step].span,
                       "two turns would give the same sample, since neither event is recorded again between them");
    }
    is_read[from] = is_read[to] = true;
    readers.insert(readers.end(), {{&elapsed->from_event, from}, {&elapsed->to_event, to}});
  }
  const std::vector<size_t> event_at = keep_read_records(plan_, is_read);
  for (const auto& [event, step] : readers) *event = event_at[step];
}

}  // namespace runner
