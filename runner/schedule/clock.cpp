#include "runner/schedule/clock.hpp"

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
  size_t first = 0;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const Operation::Action& action = plan.steps[step].action;
    const auto* mark = std::get_if<Mark>(&action);
    if (mark != nullptr && plan.timers[mark->timer] == plan.method.clock) span.last = step;
    const auto* elapsed = std::get_if<Elapsed>(&action);
    if (elapsed == nullptr || plan.timers[elapsed->timer] != plan.method.clock) continue;
    first = last_record_of(plan, elapsed->from_event).value_or(0);
    span.last = last_record_of(plan, elapsed->to_event);
  }
  span.covers.resize(plan.steps.size(), !span.last);
  if (!span.last || !Precedence::is_affordable(plan, plan.steps)) return span;
  const Precedence precedence(plan, plan.steps, predecessors(plan, plan.steps));
  for (size_t step = first; step < *span.last; ++step)
    span.covers[step] = is_work(plan.steps[step].action) && precedence.before(step, *span.last);
  return span;
}

DeclaredWork work_inside_clock(const Plan& plan) {
  const ClockSpan span = span_of_clock(plan);
  DeclaredWork work;
  const auto add = [&](const Operation& operation) {
    if (const Invoked* invoked = invoked_by(operation.action)) {
      work.bytes += invoked->bytes;
      work.flops += invoked->flops;
    }
  };
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    if (!span.covers[step]) continue;
    add(plan.steps[step]);
    if (const auto* launch = std::get_if<GraphLaunch>(&plan.steps[step].action)) {
      for (const Operation& part : plan.graphs[launch->graph].operations) add(part);
    }
  }
  return work;
}

}  // namespace runner
