#include "runner/schedule/clock.hpp"

#include <algorithm>

#include "runner/schedule/order.hpp"

namespace runner {
namespace {

// An `elapsed` is read after the pass, so it is the last record of each event that counts.
std::optional<size_t> last_record_of(const Plan& plan, size_t event) {
  for (size_t step = plan.steps.size(); step-- > 0;) {
    const auto* record = std::get_if<Record>(&plan.steps[step].action);
    if (record != nullptr && record->event == event) return step;
  }
  return std::nullopt;
}

}  // namespace

ClockSpan span_of_clock(const Plan& plan) {
  ClockSpan span;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const Operation::Action& action = plan.steps[step].action;
    const auto* mark = std::get_if<Mark>(&action);
    if (mark != nullptr && plan.timers[mark->timer] == plan.method.clock) span.last = step;
    const auto* elapsed = std::get_if<Elapsed>(&action);
    if (elapsed == nullptr || plan.timers[elapsed->timer] != plan.method.clock) continue;
    span.first = last_record_of(plan, elapsed->from_event);
    span.last = last_record_of(plan, elapsed->to_event);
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
    DeclaredWork& work = span.shares[step] == ClockSpan::Share::whole ? inside : partly;
    const auto add = [&](const Operation& operation) {
      if (const RoutineCall* invoked = routine_call_of(operation.action)) {
        work.bytes += invoked->bytes;
        work.flops += invoked->flops;
      }
    };
    add(plan.steps[step]);
    if (const auto* launch = std::get_if<GraphLaunch>(&plan.steps[step].action))
      std::ranges::for_each(plan.graphs[launch->graph].operations, add);
  }
  return {partly.bytes > 0 ? 0 : inside.bytes, partly.flops > 0 ? 0 : inside.flops};
}

}  // namespace runner
