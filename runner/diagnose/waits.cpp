#include "runner/diagnose/waits.hpp"

#include <algorithm>
#include <utility>

#include "runner/diagnose/ideal.hpp"
#include "runner/plan/gating.hpp"

namespace runner {
namespace {

using Cause = Delay::Cause;

// Under the tracer, a step starts within this of what lets it.
constexpr double prompt_us = 25;
// And no sooner than this after its call.
constexpr double least_latency_us = 3;

class Attribution {
 public:
  Attribution(const Evidence& evidence, const Precedence& order)
      : evidence_(evidence),
        plan_(evidence.plan),
        order_(order),
        without_barriers_(plan_, plan_.steps, predecessors(plan_, plan_.steps, false)),
        shares_queues_(timed_streams(plan_).size() > connections_of(plan_)) {
    for (size_t step = 0; step < plan_.steps.size(); ++step) {
      demands_.push_back(demand_of(evidence, step));
      if (evidence.times[step]) by_end_.push_back(step);
    }
    std::ranges::sort(by_end_, {}, [&](size_t step) { return at(step).end_us; });
  }

  [[nodiscard]] Delay of(size_t step, std::optional<size_t> holder) const {
    const StepTimes own = at(step);
    std::optional<size_t> last;
    for (const size_t earlier : order_.last_before(step)) {
      if (evidence_.times[earlier] && (!last || at(earlier).end_us > at(*last).end_us)) last = earlier;
    }
    const double allowed_us = last ? at(*last).end_us : 0;
    const double issued_us = std::max(own.issued_us, 0.0);
    const double ready_us = std::max(allowed_us, issued_us);
    if (own.start_us - ready_us > prompt_us) {
      const Delay held = held_back(step, own.start_us, own.start_us - issued_us);
      if (held.cause != Cause::unknown || own.start_us - ready_us > 4 * prompt_us) return held;
    }
    if (!last || own.issued_us + least_latency_us >= allowed_us) {
      const bool same_stream = last && stream_of(plan_.steps[*last].action) == stream_of(plan_.steps[step].action);
      const double wait_us = own.start_us - (same_stream || !holder ? allowed_us : issued_before(*holder));
      return wait_us > 0 ? Delay{Cause::host, holder, wait_us} : Delay();
    }
    return {without_barriers_.before(*last, step) ? Cause::step : Cause::barrier, last, own.start_us - issued_us};
  }

 private:
  [[nodiscard]] StepTimes at(size_t step) const { return evidence_.times[step].value_or(StepTimes()); }

  // When the host last issued anything before it was held by this step.
  [[nodiscard]] double issued_before(size_t holder) const {
    while (holder > 0 && !evidence_.times[holder]) --holder;
    return std::max(at(holder).issued_us, 0.0);
  }

  // It was free to start, so the device or the driver kept it. What ended next tells which.
  [[nodiscard]] Delay held_back(size_t step, double start_us, double wait_us) const {
    constexpr int most_looked_at = 300;
    const Engine engine = demands_[step].engine;
    const double moment_us = start_us - prompt_us / 2;
    double used = 0;
    std::optional<size_t> occupant;
    auto next = std::ranges::lower_bound(by_end_, moment_us, {}, [&](size_t other) { return at(other).end_us; });
    for (int looked_at = 0; next != by_end_.end() && looked_at < most_looked_at; ++next, ++looked_at) {
      if (*next == step || demands_[*next].engine != engine || at(*next).start_us > moment_us) continue;
      used += demands_[*next].share;
      if (!occupant) occupant = *next;
    }
    if (used + demands_[step].share > 1.001)
      return {engine == Engine::compute ? Cause::room : Cause::engine, occupant, wait_us};
    return {shares_queues_ ? Cause::queue : Cause::unknown, std::nullopt, wait_us};
  }

  const Evidence& evidence_;
  const Plan& plan_;
  const Precedence& order_;
  Precedence without_barriers_;
  bool shares_queues_;
  std::vector<Cost> demands_;
  std::vector<size_t> by_end_;
};

}  // namespace

std::vector<Delay> delays_of(const Evidence& evidence) {
  const Plan& plan = evidence.plan;
  const Dependencies* dependencies = evidence.traced != nullptr ? evidence.dependencies() : nullptr;
  if (dependencies == nullptr) return {};
  const Attribution attribution(evidence, dependencies->precedence);
  std::vector<Delay> delays(plan.steps.size());
  std::optional<size_t> holder;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const Operation::Action& action = plan.steps[step].action;
    if (evidence.times[step]) delays[step] = attribution.of(step, std::exchange(holder, std::nullopt));
    if (holds_the_host(plan, action) && (is_work(action) || std::holds_alternative<Sync>(action))) holder = step;
  }
  return delays;
}

std::string describe(const Plan& plan, const Delay& delay) {
  std::string other = delay.step ? step_title(plan, plan.steps[*delay.step]) : "";
  switch (delay.cause) {
    case Cause::none: return "";
    case Cause::host: return delay.step ? "the host, which was held by " + other : "the host to issue it";
    case Cause::step: return other;
    case Cause::barrier: return "the default stream's barrier behind " + other;
    case Cause::engine: return "the copy engine, which was busy with " + other;
    case Cause::room: return "room on the SMs, which were taken by " + other;
    case Cause::queue: return "a hardware queue that it shares with another stream";
    default: return "something that the trace doesn't show";
  }
}

}  // namespace runner
