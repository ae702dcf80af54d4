#include "runner/space/selection.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/space/point_scope.hpp"

namespace runner {
namespace {

// Selects the points. It evaluates `metrics` and `expect` with every result Unknown, which finds their errors and the
// points that they need.
class Selector final : public Results {
 public:
  Selector(const Space& space, const Subset& subset, Diagnostics& diagnostics)
      : space_(space),
        subset_(subset),
        experiment_(space.experiment()),
        diagnostics_(diagnostics),
        selected_(space.size()),
        matched_(experiment_.expectations.size()) {}

  std::vector<SelectedPoint> select() {
    choose();
    for (size_t i = 0; i < points_.size() && failures_ < most_failing_points; ++i) follow_needs(i);
    for (size_t i = 0; i < matched_.size() && !diagnostics_.failed(); ++i) {
      if (!matched_[i]) require_match(experiment_.expectations[i].condition);
    }
    std::ranges::sort(points_, {}, &SelectedPoint::index);
    if (subset_.shard.count > 1 && !diagnostics_.failed()) keep_shard();
    return std::move(points_);
  }

  void need(PointIndex point, Span by) override {
    if (!adding_) return;
    if (subset_.shard.count > 1) needs_.emplace(following_, point);
    if (selected_[point]) return;
    PointScope scope(space_, point);
    if (!all_hold(experiment_.where, scope)) {
      throw InputError(by, fmt::format("this needs the point {}, which 'where' leaves out", space_.describe(point)));
    }
    add(point);
  }

  Value result(PointIndex /*point*/, const std::string& /*name*/) override { return Unknown{}; }

 private:
  template <class Work>
  void attempt(const PointScope& scope, const Work& work) {
    if (!diagnostics_.attempt(work, [&] { return scope.context(); })) ++failures_;
  }

  static bool all_hold(const std::vector<Expr>& conditions, PointScope& scope) {
    return std::ranges::all_of(conditions, [&](const Expr& condition) { return scope.boolean(condition, true); });
  }

  void add(PointIndex point) {
    selected_[point] = true;
    points_.push_back({point, std::nullopt});
  }

  void choose() {
    bool any_passed_where = false;
    bool any_passed_only = false;
    const PointIndex count = space_.chosen_count();
    for (PointIndex ordinal = 0; ordinal < count && failures_ < most_failing_points; ++ordinal) {
      const PointIndex point = space_.chosen(ordinal);
      PointScope scope(space_, point);
      attempt(scope, [&] {
        if (!all_hold(experiment_.where, scope)) return;
        any_passed_where = true;
        if (!all_hold(experiment_.only, scope)) return;
        any_passed_only = true;
        if (!subset_.is_listed || subset_.is_listed(space_, point)) add(point);
      });
    }
    if (any_passed_only || failures_ > 0 || count == 0) return;
    const Expr& culprit = any_passed_where ? experiment_.only.front() : experiment_.where.front();
    diagnostics_.error(culprit.span, fmt::format("no points: {} leaves none of {}",
                                                 any_passed_where ? "--only" : "'where'", experiment_.file().name()));
  }

  void keep_shard() {
    std::vector<PointIndex> all(points_.size());
    std::ranges::transform(points_, all.begin(), &SelectedPoint::index);
    const std::vector<bool> taken = share_of(subset_.shard, space_, all, needs_);
    size_t kept = 0;
    for (size_t i = 0; i < taken.size(); ++i) {
      if (taken[i]) points_[kept++] = points_[i];
    }
    points_.resize(kept);
  }

  void follow_needs(size_t position) {
    following_ = points_[position].index;
    PointScope scope(space_, following_, this);
    if (!experiment_.baseline.empty()) {
      attempt(scope, [&] {
        const auto baseline = scope.select(experiment_.baseline, 0);
        if (baseline) need(*baseline, experiment_.baseline[0].span);
        points_[position].baseline = baseline;
      });
    }
    for (const Verification& verification : experiment_.verifications) {
      attempt(scope, [&] {
        if (const auto other = reference_point(verification, scope)) need(*other, verification.against[0].span);
      });
    }
    for (size_t slot = 0; slot < experiment_.metrics.size(); ++slot) {
      attempt(scope, [&] {
        const Value value = scope.metric(slot);
        if (is_unknown(value) || std::holds_alternative<bool>(value)) return;
        require_number(value, experiment_.metrics[slot].value.span);
      });
    }
    for (size_t i = 0; i < matched_.size(); ++i) {
      attempt(scope, [&] {
        if (!may_match(experiment_.expectations[i].condition, scope)) return;
        matched_[i] = true;
        evaluate_condition(experiment_.expectations[i].that, scope);
      });
    }
  }

  static bool may_match(const Expr& condition, PointScope& scope) {
    return !condition || evaluate_condition(condition, scope).value_or(true);
  }

  // Reports an expectation whose `if` matches no point in the whole file. It is fine if only --set or --only excludes
  // them.
  void require_match(const Expr& condition) {
    adding_ = false;
    for (PointIndex point = 0; experiment_.filtered && point < space_.size() && !diagnostics_.failed(); ++point) {
      PointScope scope(space_, point, this);
      bool matches = false;
      attempt(scope, [&] { matches = all_hold(experiment_.where, scope) && may_match(condition, scope); });
      if (matches) return;
    }
    diagnostics_.error(condition.span, "this 'if' matches no point, so the expectation would never be tested");
  }

  const Space& space_;
  const Subset& subset_;
  const Experiment& experiment_;
  Diagnostics& diagnostics_;
  std::vector<SelectedPoint> points_;
  std::vector<bool> selected_;
  std::vector<bool> matched_;
  Needs needs_;
  PointIndex following_ = 0;
  bool adding_ = true;
  int failures_ = 0;
};

}  // namespace

std::vector<SelectedPoint> select_points(const Space& space, const Subset& subset, Diagnostics& diagnostics) {
  return Selector(space, subset, diagnostics).select();
}

}  // namespace runner
