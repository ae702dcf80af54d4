#include "runner/diagnose/waits.hpp"

#include <algorithm>
#include <utility>

#include "runner/plan/gating.hpp"

namespace runner {
namespace {

using Cause = Delay::Cause;

// Under the tracer, a step starts within this of what lets it.
constexpr double prompt_us = 25;
// A step starts no sooner than this after its call.
constexpr double least_latency_us = 3;

class Attribution {
 public:
  Attribution(const Evidence& evidence, const Precedence& order)
      : evidence_(evidence),
        plan_(evidence.plan),
        order_(order),
        without_barriers_(evidence.can_overlap() ? Precedence::of(plan_, plan_.steps, Order::without_barriers)
                                                 : std::nullopt),
        shares_queues_(timed_streams(plan_).size() > connections_of(plan_)) {
    for (size_t step = 0; step < plan_.steps.size(); ++step) {
      demands_.push_back(evidence.demand_of(plan_.steps[step].action, at(step).work));
      if (evidence.times[step]) by_end_.push_back(step);
    }
    std::ranges::sort(by_end_, {}, [&](size_t step) { return at(step).end_us; });
  }

  // What came before a step: when the host last issued traced work, when the last traced work in the step's own stream
  // ended, and the step that has blocked the host for longest since it issued that work.
  struct Before {
    double issued_us = 0;
    double stream_free_us = 0;
    std::optional<size_t> blocker;
  };

  [[nodiscard]] Delay of(size_t step, const Before& before) const {
    const double stream_free_us = before.stream_free_us;
    const StepTimes own = at(step);
    const auto [last, untraced] = awaited_by(step);
    const double allowed_us = std::max(last ? at(*last).end_us : 0, stream_free_us);
    const double issued_us = std::max(own.issued_us, 0.0);
    const double late_us = own.start_us - std::max(allowed_us, issued_us);
    if (untraced && late_us > 3 * least_latency_us) return {Cause::step, untraced, late_us};
    if (late_us > prompt_us) {
      const Delay held = held_back(step, own.start_us, late_us);
      if (held.cause != Cause::unknown || late_us > 4 * prompt_us) return held;
    }
    const bool same_stream = last && stream_of(plan_.steps[*last].action) == stream_of(plan_.steps[step].action);
    if (!last || own.issued_us + least_latency_us >= allowed_us) {
      const double since_us = same_stream || !before.blocker ? allowed_us : stream_free_us;
      const double wait_us = own.start_us - std::max(since_us, before.issued_us);
      const bool was_blocked = before.blocker && evidence_.on_host(*before.blocker).length_us() > 0.2 * wait_us;
      return wait_us > 0 ? Delay{Cause::host, was_blocked ? before.blocker : std::nullopt, wait_us} : Delay();
    }
    // The time that it spent queued behind still earlier work isn't the fault of the last step.
    const double since_us = std::max({issued_us, at(*last).start_us, same_stream ? 0 : stream_free_us});
    const bool only_by_barrier = without_barriers_ && !without_barriers_->before(*last, step);
    return {only_by_barrier ? Cause::barrier : Cause::step, last, std::max(own.start_us - since_us, 0.0)};
  }

 private:
  [[nodiscard]] StepTimes at(size_t step) const { return evidence_.times[step].value_or(StepTimes()); }

  // Of the work that the step must follow: the traced work that ended last, and a callback or a prefetch.
  [[nodiscard]] std::pair<std::optional<size_t>, std::optional<size_t>> awaited_by(size_t step) const {
    std::optional<size_t> last;
    std::optional<size_t> untraced;
    for (const size_t earlier : order_.last_before(step)) {
      const Operation::Action& action = plan_.steps[earlier].action;
      const auto* call = std::get_if<HostCall>(&action);
      if (std::holds_alternative<Prefetch>(action) || (call != nullptr && call->is_callback)) untraced = earlier;
      if (evidence_.times[earlier] && (!last || at(earlier).end_us > at(*last).end_us)) last = earlier;
    }
    return {last, untraced};
  }

  // The step was free to start, so the device or the driver kept it waiting. What ran just before its start tells why.
  [[nodiscard]] Delay held_back(size_t step, double start_us, double wait_us) const {
    constexpr int most_looked_at = 300;
    const Engine engine = demands_[step].engine;
    const double moment_us = start_us - prompt_us / 2;
    double used = 0;
    std::optional<size_t> occupant;
    auto next = std::ranges::lower_bound(by_end_, moment_us, {}, [&](size_t other) { return at(other).end_us; });
    const auto ended = std::ranges::upper_bound(by_end_, start_us, {}, [&](size_t other) { return at(other).end_us; });
    if (ended != by_end_.begin() && at(*std::prev(ended)).end_us > start_us - prompt_us &&
        (evidence_.stray_work(step) != nullptr || evidence_.stray_work(*std::prev(ended)) != nullptr))
      return {Cause::barrier, *std::prev(ended), wait_us};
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
  std::optional<Precedence> without_barriers_;
  bool shares_queues_;
  std::vector<Cost> demands_;
  std::vector<size_t> by_end_;
};

}  // namespace

std::vector<Delay> delays_of(const Evidence& evidence) {
  const Plan& plan = evidence.plan;
  const Dependencies* dependencies = evidence.traced != nullptr ? evidence.dependencies() : nullptr;
  if (dependencies == nullptr) return {};
  const Attribution attribution(evidence, dependencies->order.observed);
  std::vector<Delay> delays(plan.steps.size());
  Attribution::Before before;
  std::map<std::optional<size_t>, double> stream_free_us;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const Operation::Action& action = plan.steps[step].action;
    if (const std::optional<StepTimes>& times = evidence.times[step]) {
      before.stream_free_us = std::exchange(stream_free_us[stream_of(action)], times->end_us);
      delays[step] = attribution.of(step, before);
      before = {std::max(times->issued_us, 0.0), 0, std::nullopt};
    }
    const bool is_longest =
        !before.blocker || evidence.on_host(step).length_us() > evidence.on_host(*before.blocker).length_us();
    const auto* call = std::get_if<HostCall>(&action);
    if ((blocks_host(plan, action) || (call != nullptr && !call->is_callback)) && is_longest) before.blocker = step;
  }
  return delays;
}

std::string describe(const Plan& plan, const Delay& delay) {
  std::string other = delay.step ? step_title(plan, plan.steps[*delay.step]) : "";
  switch (delay.cause) {
    case Cause::none: return "";
    case Cause::host: return delay.step ? "the host, which was blocked in " + other : "the host to issue it";
    case Cause::step: return other;
    case Cause::barrier: return "the default stream's barrier behind " + other;
    case Cause::engine: return "the copy engine, which was busy with " + other;
    case Cause::room: return "room on the SMs, which were taken by " + other;
    case Cause::queue: return "a hardware queue that it shares with another stream";
    default: return "something that the trace doesn't show";
  }
}

}  // namespace runner
