#include "runner/space/needs.hpp"

#include <fmt/format.h>

#include "runner/space/conditions.hpp"

namespace runner {
namespace {

class NeedFinder final : public Results {
 public:
  NeedFinder(const Space& space, PointIndex point, const std::function<bool(PointIndex)>& known,
             Diagnostics& diagnostics)
      : space_(space),
        experiment_(space.experiment()),
        point_(point),
        known_(known),
        diagnostics_(diagnostics),
        scope_(space, point, this) {}

  PointNeeds find() {
    if (!experiment_.baseline.empty()) {
      attempt([&] {
        const auto baseline = scope_.select(experiment_.baseline, 0);
        if (baseline) need(*baseline, experiment_.baseline[0].span);
        needs_.baseline = baseline;
      });
    }
    for (const Verification& verification : experiment_.verifications) {
      attempt([&] {
        if (const auto other = reference_point(verification, scope_)) need(*other, verification.against[0].span);
      });
    }
    for (size_t slot = 0; slot < experiment_.metrics.size(); ++slot)
      attempt([&] { check_figure(scope_.metric(slot), experiment_.metrics[slot].value.span); });
    for (size_t number = 0; number < experiment_.expectations.size(); ++number) {
      attempt([&] {
        if (!may_match(experiment_.expectations[number].condition)) return;
        needs_.expectations.push_back(number);
        evaluate_condition(experiment_.expectations[number].that, scope_);
      });
    }
    attempt([&] {
      const auto& best = experiment_.best;
      if (best && may_match(best->condition)) check_figure(scope_.value(best->objective), best->objective.span);
    });
    return std::move(needs_);
  }

  void need(PointIndex point, Span by) override {
    if (point == point_) return;
    if (!known_(point)) {
      if (PointScope scope(space_, point); !all_hold(experiment_.where, scope))
        throw InputError(by, fmt::format("this needs the point {}, which 'where' leaves out", space_.describe(point)));
    }
    needs_.others.push_back(point);
  }

  Value result(PointIndex /*point*/, const std::string& /*name*/) override { return Unknown{}; }

 private:
  template <class Work>
  void attempt(const Work& work) {
    diagnostics_.attempt(work, [&] { return scope_.context(); });
  }

  bool may_match(const Expr& condition) { return !condition || evaluate_condition(condition, scope_).value_or(true); }

  static void check_figure(const Value& value, Span span) {
    if (!is_unknown(value) && !std::holds_alternative<bool>(value)) require_number(value, span);
  }

  const Space& space_;
  const Experiment& experiment_;
  PointIndex point_;
  const std::function<bool(PointIndex)>& known_;
  Diagnostics& diagnostics_;
  PointScope scope_;
  PointNeeds needs_;
};

}  // namespace

PointNeeds needs_of(const Space& space, PointIndex point, const std::function<bool(PointIndex)>& known,
                    Diagnostics& diagnostics) {
  return NeedFinder(space, point, known, diagnostics).find();
}

}  // namespace runner
