#include "runner/plan/build_plan.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/plan/build_method.hpp"
#include "runner/plan/gating.hpp"
#include "runner/plan/resources.hpp"
#include "runner/support/overloaded.hpp"

namespace runner {
namespace {

class PlanBuilder {
 public:
  PlanBuilder(const Space& space, PointIndex point, Diagnostics& diagnostics)
      : scope_(space, point), resources_(scope_, plan_), diagnostics_(diagnostics) {}

  std::optional<Plan> build() {
    const Experiment& experiment = scope_.experiment();
    attempt([&] { plan_.method = build_method(scope_, diagnostics_); });
    add(experiment.setup, plan_.setup);
    add(experiment.before_each, plan_.before_each);
    add(experiment.cases[scope_.case_number()], plan_.steps);
    if (failures_ == 0) check_whole_plan();
    if (failures_ > 0) return std::nullopt;
    return std::move(plan_);
  }

 private:
  struct EventUse {
    Span span;
    bool needs_timed_record = false;
    bool awaited_after_record = false;
  };

  template <class Work>
  void attempt(const Work& work) {
    if (!diagnostics_.attempt(work, [&] { return scope_.context(); })) ++failures_;
  }

  void spend(int64_t steps, Span span) {
    if (steps > most_steps_in_a_plan - steps_taken_) {
      throw LimitError(span, fmt::format("this takes the plan past the limit of {} steps{}", most_steps_in_a_plan,
                                         scope_.context()));
    }
    steps_taken_ += steps;
  }

  void add(const Steps& steps, Operations& operations) {
    for (const Step& step : steps) {
      spend(1, step.span);
      attempt([&] {
        if (!scope_.boolean(step.condition, true)) return;
        std::visit(Overloaded{[&](const LoopStep& loop) { unroll(loop, operations); },
                              [&](const BrokenStep&) { throw AlreadyReported(); },
                              [&](const auto& action) { emit(step, resolve(action, step.span), operations); }},
                   step.action);
      });
    }
  }

  void unroll(const LoopStep& loop, Operations& operations) {
    const int64_t count = scope_.whole(loop.count, loop.variable.empty() ? "repeat" : "in", 0);
    if (loop.body.empty()) return;
    // Refused before unrolling, where the count alone is too much.
    if (count > most_steps_in_a_plan) spend(count, loop.count.span);
    const int failures_before = failures_;
    scope_.enter_loop(loop.variable);
    for (int64_t i = 0; i < count && failures_ == failures_before; ++i) {
      scope_.set_loop_variable(i);
      add(loop.body, operations);
    }
    scope_.leave_loop();
  }

  void emit(const Step& step, Operation::Action action, Operations& operations) {
    const bool timed = &operations == &plan_.steps;
    if (timed && plan_.method.gated()) check_gateable(plan_, action, step.span);
    if (const auto* record = std::get_if<Record>(&action)) {
      recorded_.insert(record->event);
      if (timed) recorded_while_timed_.insert(record->event);
    }
    operations.push_back({std::move(action), step.line});
  }

  // The size that `count` or `bytes` gives, or else the rest of the buffer.
  int64_t bytes_of(const Expr& count, const Expr& bytes, const Address& start) {
    if (bytes) return scope_.whole(bytes, "bytes", 0);
    const int64_t element_bytes = traits_of(resources_.buffer(start).type).size;
    if (count) return scope_.whole(count, "count", 0, INT64_MAX / element_bytes) * element_bytes;
    return resources_.bytes_behind(start);
  }

  void check_room(std::string_view what, const Address& start, int64_t bytes, Span span) const {
    if (bytes <= resources_.bytes_behind(start)) return;
    const Buffer& buffer = resources_.buffer(start);
    throw InputError(span, fmt::format("the {} runs past the end of '{}': {} bytes from byte {}, of {}", what,
                                       buffer.name, bytes, start.offset_bytes, buffer.bytes));
  }

  Operation::Action resolve(const LaunchStep& step, Span /*span*/) { return build_launch(step, resources_); }

  Operation::Action resolve(const CopyStep& step, Span span) {
    Copy copy;
    copy.from = resources_.address(step.from);
    copy.to = resources_.address(step.to);
    copy.bytes = bytes_of(step.count, step.bytes, copy.from);
    check_room("copy", copy.from, copy.bytes, step.from.span);
    check_room("copy", copy.to, copy.bytes, step.to.span);
    if (copy.from.buffer == copy.to.buffer && std::abs(copy.from.offset_bytes - copy.to.offset_bytes) < copy.bytes) {
      throw InputError(span, "the copy's source and destination overlap, which CUDA leaves undefined");
    }
    copy.blocking = scope_.boolean(step.blocking, false);
    copy.stream = resources_.stream(step.stream);
    if (copy.blocking && plan_.streams[copy.stream].kind != Stream::Kind::legacy) {
      throw InputError(step.stream.span, "a blocking copy is cudaMemcpy, which takes no stream");
    }
    return copy;
  }

  Operation::Action resolve(const SetStep& step, Span /*span*/) {
    Set set;
    set.target = resources_.address(step.buffer);
    set.bytes = bytes_of(step.count, step.bytes, set.target);
    check_room("set", set.target, set.bytes, step.buffer.span);
    if (resources_.buffer(set.target).memory == Memory::pageable) {
      throw InputError(step.buffer.span, "'set' is cudaMemsetAsync, which can't reach pageable memory");
    }
    if (step.byte) set.byte = static_cast<int>(scope_.whole(step.byte, "byte", 0, UINT8_MAX));
    set.stream = resources_.stream(step.stream);
    return set;
  }

  Operation::Action resolve(const RecordStep& step, Span /*span*/) {
    return Record{resources_.event(step.event), resources_.stream(step.stream)};
  }

  void note_wait(size_t event, Span span) {
    event_uses_.try_emplace(event, EventUse{span}).first->second.awaited_after_record = recorded_.contains(event);
  }

  Operation::Action resolve(const WaitStep& step, Span /*span*/) {
    const Wait wait{resources_.event(step.event), resources_.stream(step.stream)};
    note_wait(wait.event, step.event.span);
    return wait;
  }

  Operation::Action resolve(const SyncStep& step, Span /*span*/) {
    Sync sync = resources_.sync_target(step.target);
    sync.poll = scope_.boolean(step.poll, false);
    if (sync.poll && sync.target == Sync::Target::device) {
      throw InputError(step.poll.span, "CUDA can poll a stream or an event, but not the device");
    }
    if (sync.target == Sync::Target::event) note_wait(sync.index, step.target.span);
    return sync;
  }

  Operation::Action resolve(const MarkStep& step, Span span) { return Mark{timer(step.name, span)}; }

  Operation::Action resolve(const ElapsedStep& step, Span span) {
    const auto timed_event = [&](const Expr& expr) {
      const size_t event = resources_.event(expr);
      plan_.events[event].timing = true;
      event_uses_[event] = {expr.span, true};
      return event;
    };
    return Elapsed{timer(step.name, span), timed_event(step.from), timed_event(step.to)};
  }

  size_t timer(const std::string& name, Span span) {
    if (contains(plan_.timers, name)) {
      throw InputError(span, fmt::format("'{}' would be taken twice in one sample; use two names, or an 'if'", name));
    }
    plan_.timers.push_back(name);
    return plan_.timers.size() - 1;
  }

  void check_event(size_t event, const EventUse& use) const {
    const std::string& name = plan_.events[event].name;
    if (!recorded_.contains(event)) throw InputError(use.span, fmt::format("the event '{}' is never recorded", name));
    if (use.needs_timed_record && !recorded_while_timed_.contains(event)) {
      throw InputError(use.span, fmt::format("'elapsed' needs '{}' to be recorded among the timed steps", name));
    }
    // Not an error, since a loop may wait in its first turn for what it records for the next.
    if (!use.needs_timed_record && !use.awaited_after_record) {
      diagnostics_.warning(use.span, fmt::format("'{}' is recorded only after this, so this waits for nothing{}", name,
                                                 scope_.context()));
    }
  }

  void check_clock() const {
    const Span span = scope_.experiment().measure.clock_span;
    const std::string& clock = plan_.method.clock;
    if (plan_.method.gated()) return check_fits_behind_gate(plan_, span);
    if (clock != "wall" && !contains(plan_.timers, clock)) {
      throw InputError(span, fmt::format("the clock is '{}', but no step takes it", clock));
    }
  }

  void check_whole_plan() {
    for (const auto& entry : event_uses_) attempt([&] { check_event(entry.first, entry.second); });
    attempt([&] { check_clock(); });
  }

  Plan plan_;
  PointScope scope_;
  Resources resources_;
  Diagnostics& diagnostics_;
  int failures_ = 0;
  int64_t steps_taken_ = 0;
  std::set<size_t> recorded_, recorded_while_timed_;
  std::map<size_t, EventUse> event_uses_;
};

}  // namespace

std::optional<Plan> build_plan(const Space& space, PointIndex point, Diagnostics& diagnostics) {
  return PlanBuilder(space, point, diagnostics).build();
}

}  // namespace runner
