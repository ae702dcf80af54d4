#include "runner/space/selection.hpp"

#include <algorithm>
#include <set>
#include <span>

#include <fmt/format.h>

#include "runner/space/conditions.hpp"
#include "runner/space/needs.hpp"

namespace runner {
namespace {

class Selector {
 public:
  Selector(const Space& space, const Subset& subset, Diagnostics& diagnostics)
      : space_(space),
        subset_(subset),
        experiment_(space.experiment()),
        diagnostics_(diagnostics),
        matched_(experiment_.expectations.size()) {}

  std::vector<SelectedPoint> select() {
    choose();
    chosen_count_ = points_.size();
    if (subset_.adds_needed) {
      for (size_t i = 0; i < points_.size() && failures_ < most_failing_points; ++i) follow_needs(i);
      check_conditions_match();
    }
    std::ranges::sort(points_, {}, &SelectedPoint::index);
    if (subset_.shard.count > 1 && !diagnostics_.failed()) keep_shard();
    return std::move(points_);
  }

 private:
  void consider(PointIndex point) {
    if (failures_ >= most_failing_points) return;
    const auto keep = [&] {
      if (passes_filters(space_, point)) points_.push_back({point, std::nullopt});
    };
    if (!diagnostics_.attempt(keep, [&] { return PointScope(space_, point).context(); })) ++failures_;
  }

  void choose() {
    if (subset_.listed) {
      for (const PointIndex point : *subset_.listed) consider(point);
      return;
    }
    const PointIndex count = space_.chosen_count();
    if (count > most_points) {
      choose_among_very_many();
    } else {
      for (PointIndex ordinal = 0; ordinal < count && failures_ < most_failing_points; ++ordinal)
        consider(space_.chosen(ordinal));
    }
    if (points_.empty() && failures_ == 0 && count > 0) report_no_points(space_, diagnostics_);
  }

  void choose_among_very_many() {
    const Subspace all(space_);
    const Domain domain = all.domain(Subspace::Keeps::filtered);
    const std::optional<uint64_t> count = domain.count();
    if (count && count <= most_points &&
        domain.for_each([&](const Choice& choice) { consider(all.offset_of(choice)); }))
      return;
    const std::string size = count > most_points ? fmt::format("{} points", count.value_or(0))
                                                 : fmt::format("{} points to test with 'where'", space_.chosen_count());
    throw LimitError(experiment_.parameters.back().span,
                     fmt::format("with this axis the sweep has {}, past the limit of {}; to find the best of them "
                                 "without measuring all, add 'best' and 'search'",
                                 size, most_points));
  }

  [[nodiscard]] bool is_selected(PointIndex point) const {
    return std::ranges::binary_search(std::span(points_).first(chosen_count_), point, {}, &SelectedPoint::index) ||
           added_.contains(point);
  }

  void follow_needs(size_t position) {
    const size_t errors_before = diagnostics_.error_count();
    const PointIndex point = points_[position].index;
    const PointNeeds needs =
        needs_of(space_, point, [&](PointIndex other) { return is_selected(other); }, diagnostics_);
    if (diagnostics_.error_count() > errors_before) ++failures_;
    points_[position].baseline = needs.baseline;
    for (const size_t number : needs.expectations) matched_[number] = true;
    for (const PointIndex other : needs.others) {
      if (subset_.shard.count > 1) needs_.emplace(point, other);
      if (is_selected(other)) continue;
      added_.insert(other);
      points_.push_back({other, std::nullopt, false});
    }
  }

  // Reports each `if` of `expect` and `best` that matches no point in the whole file. It is fine if only the command
  // line excludes its points.
  void check_conditions_match() {
    for (size_t i = 0; i < matched_.size() && !diagnostics_.failed(); ++i) {
      const Expr& condition = experiment_.expectations[i].condition;
      if (!matched_[i] && !may_match_elsewhere(condition))
        diagnostics_.error(condition.span, "this 'if' matches no point, so the expectation would never be tested");
    }
    const auto& best = experiment_.best;
    if (!best || diagnostics_.failed()) return;
    const auto can_win = [&](const SelectedPoint& point) { return may_win(space_, point.index); };
    if (std::ranges::none_of(points_, can_win) && !may_match_elsewhere(best->condition))
      diagnostics_.error(best->condition.span, "this 'if' matches no point, so nothing could win");
  }

  [[nodiscard]] bool may_match_elsewhere(const Expr& condition) const {
    if (!experiment_.filtered) return false;
    if (!condition || space_.size() > most_points) return true;
    for (PointIndex point = 0; point < space_.size(); ++point) {
      const auto holds = [&](const Expr& one) { return may_hold(one, space_, point); };
      if (std::ranges::all_of(experiment_.where, holds) && holds(condition)) return true;
    }
    return false;
  }

  void keep_shard() {
    std::vector<PointIndex> all(points_.size());
    std::ranges::transform(points_, all.begin(), &SelectedPoint::index);
    const std::vector<Share> shares = share_of(subset_.shard, space_, all, needs_);
    size_t kept = 0;
    for (size_t i = 0; i < shares.size(); ++i) {
      if (shares[i] == Share::needed) points_[i].is_chosen = false;
      if (shares[i] != Share::none) points_[kept++] = points_[i];
    }
    points_.resize(kept);
  }

  const Space& space_;
  const Subset& subset_;
  const Experiment& experiment_;
  Diagnostics& diagnostics_;
  std::vector<SelectedPoint> points_;  // the chosen ones in rising order, and then the added ones
  size_t chosen_count_ = 0;
  std::set<PointIndex> added_;
  std::vector<bool> matched_;
  Needs needs_;
  int failures_ = 0;
};

}  // namespace

void report_no_points(const Space& space, Diagnostics& diagnostics) {
  const Experiment& experiment = space.experiment();
  const auto leaves_none = [&](Subspace::Keeps keeps) { return Subspace(space).domain(keeps).count() == 0; };
  const auto blame = [&](const Expr& condition, std::string_view name) {
    diagnostics.error(condition.span, fmt::format("no points: {} leaves none of {}", name, experiment.file().name()));
  };
  if (experiment.search && experiment.best && !leaves_none(Subspace::Keeps::filtered)) {
    const BestDeclaration& best = *experiment.best;
    if (best.condition && leaves_none(Subspace::Keeps::possible_winners)) return blame(best.condition, "this 'if'");
    return diagnostics.error(best.span, "no points: no choice of these axes is left for every value under 'across'");
  }
  if (experiment.only.empty() || leaves_none(Subspace::Keeps::where)) return blame(experiment.where.front(), "'where'");
  blame(experiment.only.front(), "--only");
}

std::vector<SelectedPoint> select_points(const Space& space, const Subset& subset, Diagnostics& diagnostics) {
  return Selector(space, subset, diagnostics).select();
}

}  // namespace runner
