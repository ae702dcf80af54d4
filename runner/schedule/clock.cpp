#include "runner/schedule/clock.hpp"

#include <algorithm>
#include <cmath>

#include "runner/schedule/order.hpp"

namespace runner {
namespace {

// The steps that start and stop the point's clock. There is a pair for each turn if it is an `elapsed` in a loop.
struct ClockEnds {
  std::optional<size_t> first, last;
};

std::vector<ClockEnds> ends_of_clock(const Plan& plan) {
  std::vector<std::optional<size_t>> last_record(plan.events.size());
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    if (const auto* record = std::get_if<Record>(&plan.steps[step].action)) last_record[record->event] = step;
  }
  std::vector<ClockEnds> ends;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const Operation::Action& action = plan.steps[step].action;
    const auto* mark = std::get_if<Mark>(&action);
    if (mark != nullptr && plan.timers[mark->timer] == plan.method.clock) ends.push_back({std::nullopt, step});
    const auto* elapsed = std::get_if<Elapsed>(&action);
    if (elapsed != nullptr && plan.timers[elapsed->timer] == plan.method.clock)
      ends.push_back({last_record[elapsed->from_event], last_record[elapsed->to_event]});
  }
  return ends;
}

void add_declared_work(const Plan& plan, const Operation& operation, DeclaredWork& work) {
  if (const RoutineCall* invoked = routine_call_of(operation.action)) {
    work.bytes += invoked->bytes;
    work.flops += invoked->flops;
  }
  if (const auto* launch = std::get_if<GraphLaunch>(&operation.action)) {
    for (const Operation& inner : plan.graphs[launch->graph].operations) add_declared_work(plan, inner, work);
  }
}

// Clears the bytes or the flops if the clock's turns don't all issue the same amount, since then no one amount belongs
// to the median turn.
void clear_if_turns_differ(const Plan& plan, DeclaredWork& work) {
  const std::vector<ClockEnds> turns = ends_of_clock(plan);
  if (turns.size() < 2) return;
  std::vector<DeclaredWork> before(1);  // each step
  for (const Operation& operation : plan.steps) add_declared_work(plan, operation, before.emplace_back(before.back()));
  for (const auto amount : {&DeclaredWork::bytes, &DeclaredWork::flops}) {
    const auto issued = [&](const ClockEnds& turn) {
      return before[turn.last.value_or(0)].*amount - before[turn.first.value_or(0)].*amount;
    };
    const double last = issued(turns.back());
    if (std::ranges::any_of(turns, [&](const ClockEnds& turn) { return std::abs(issued(turn) - last) > 1e-6 * last; }))
      work.*amount = 0;
  }
}

}  // namespace

ClockSpan span_of_clock(const Plan& plan) {
  ClockSpan span;
  if (const std::vector<ClockEnds> ends = ends_of_clock(plan); !ends.empty()) {
    span.first = ends.back().first;
    span.last = ends.back().last;
  }
  span.shares.resize(plan.steps.size(), span.last ? ClockSpan::Share::none : ClockSpan::Share::whole);
  const auto order = span.last ? Precedence::of(plan, plan.steps) : std::nullopt;
  if (!span.last || !order) return span;
  const Precedence& precedence = *order;
  // The clock starts as soon as this work is done.
  const auto awaited = span.first ? precedence.last_before(*span.first) : std::vector<size_t>();
  for (size_t step = 0; step < *span.last; ++step) {
    if (!is_work(plan.steps[step].action)) continue;
    const bool ends_in_time = precedence.before(step, *span.last);
    span.stops_after_all = span.stops_after_all && ends_in_time;
    if (!ends_in_time || (span.first && precedence.before(step, *span.first))) continue;
    const bool begins_inside = step >= span.first.value_or(0) && std::ranges::all_of(awaited, [&](size_t other) {
                                 return precedence.before(other, step);
                               });
    span.shares[step] = begins_inside ? ClockSpan::Share::whole : ClockSpan::Share::part;
  }
  return span;
}

DeclaredWork work_inside_clock(const Plan& plan) {
  const ClockSpan span = span_of_clock(plan);
  DeclaredWork inside;
  DeclaredWork partly;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    if (span.shares[step] == ClockSpan::Share::none) continue;
    add_declared_work(plan, plan.steps[step], span.shares[step] == ClockSpan::Share::whole ? inside : partly);
  }
  clear_if_turns_differ(plan, inside);
  return {partly.bytes > 0 ? 0 : inside.bytes, partly.flops > 0 ? 0 : inside.flops};
}

}  // namespace runner
