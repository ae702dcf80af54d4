#include "runner/space/conditions.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "runner/experiment/uses.hpp"

namespace runner {
namespace {

class NoResults final : public Results {
 public:
  void need(PointIndex /*point*/, Span /*by*/) override {}
  Value result(PointIndex /*point*/, const std::string& /*name*/) override { return Unknown{}; }
};

// Splits conditions at each `and`, since a part with fewer axes can be tested sooner.
std::vector<const Expr*> parts_of(const Experiment& experiment, Subspace::Keeps keeps) {
  std::vector<const Expr*> parts;
  std::set<const Expr*> seen;
  const std::function<void(const Expr&)> split = [&](const Expr& expr) {
    if (!expr || !seen.insert(&expr).second) return;
    if (expr.kind == Expr::Kind::let) return split(experiment.lets[expr.slot].value);
    if (expr.kind != Expr::Kind::logical_and) return parts.push_back(&expr);
    std::ranges::for_each(expr.operands, split);
  };
  std::ranges::for_each(experiment.where, split);
  if (keeps != Subspace::Keeps::where) std::ranges::for_each(experiment.only, split);
  if (keeps == Subspace::Keeps::possible_winners && experiment.best) split(experiment.best->condition);
  return parts;
}

std::set<size_t> axes_in(const Experiment& experiment, const Expr& root) {
  std::set<size_t> axes;
  for_each_use(experiment, root, [&](const Expr& expr) {
    if (expr.kind == Expr::Kind::parameter) axes.insert(experiment.parameters[expr.slot].axis);
  });
  return axes;
}

// The bases that differ on these axes. A condition on them needs testing at no others.
std::vector<PointIndex> distinct_on(const Space& space, const std::set<size_t>& axes,
                                    const std::vector<PointIndex>& bases) {
  std::set<PointIndex> distinct;
  for (const PointIndex base : bases) distinct.insert(base - space.without(base, {axes.begin(), axes.end()}));
  return {distinct.begin(), distinct.end()};
}

}  // namespace

bool all_hold(const std::vector<Expr>& conditions, PointScope& scope) {
  return std::ranges::all_of(conditions, [&](const Expr& condition) { return scope.boolean(condition, true); });
}

bool may_hold(const Expr& condition, const Space& space, PointIndex point) {
  NoResults results;
  PointScope scope(space, point, &results);
  try {
    return evaluate_condition(condition, scope).value_or(true);
  } catch (const InputError&) {
    return true;
  }
}

bool passes_filters(const Space& space, PointIndex point) {
  const Experiment& experiment = space.experiment();
  for (size_t axis = 0; axis < experiment.axes.size(); ++axis) {
    if (!std::ranges::binary_search(experiment.axes[axis].chosen_rows, space.row(point, axis))) return false;
  }
  PointScope scope(space, point);
  return all_hold(experiment.where, scope) && all_hold(experiment.only, scope);
}

bool may_win(const Space& space, PointIndex point) {
  const auto& best = space.experiment().best;
  return best && (!best->condition || may_hold(best->condition, space, point));
}

Subspace::Subspace(const Space& space) : space_(&space), axes_(space.experiment().axes.size()) {
  std::iota(axes_.begin(), axes_.end(), 0);
}

PointIndex Subspace::offset_of(const Choice& choice) const {
  PointIndex offset = 0;
  for (size_t i = 0; i < axes_.size(); ++i)
    offset += space_->with_row(0, axes_[i], space_->experiment().axes[axes_[i]].chosen_rows[choice[i]]);
  return offset;
}

Choice Subspace::choice_at(PointIndex point) const {
  Choice choice;
  for (const size_t axis : axes_) {
    const std::vector<size_t>& rows = space_->experiment().axes[axis].chosen_rows;
    choice.push_back(static_cast<uint32_t>(std::ranges::lower_bound(rows, space_->row(point, axis)) - rows.begin()));
  }
  return choice;
}

Domain Subspace::domain(Keeps keeps, const std::vector<PointIndex>& bases, const std::vector<size_t>& open) const {
  const Experiment& experiment = space_->experiment();
  std::vector<uint32_t> sizes;
  sizes.reserve(axes_.size());
  for (const size_t axis : axes_) sizes.push_back(static_cast<uint32_t>(experiment.axes[axis].chosen_rows.size()));

  struct Read {
    size_t dimension;
    const std::vector<size_t>* rows;
    PointIndex stride;
  };
  std::vector<Constraint> constraints;
  for (const Expr* part : parts_of(experiment, keeps)) {
    const std::set<size_t> used = axes_in(experiment, *part);
    if (std::ranges::any_of(open, [&](size_t axis) { return used.contains(axis); })) continue;
    Constraint& constraint = constraints.emplace_back();
    std::vector<Read> reads;
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (!used.contains(axes_[i])) continue;
      constraint.dimensions.push_back(i);
      reads.push_back({i, &experiment.axes[axes_[i]].chosen_rows, space_->with_row(0, axes_[i], 1)});
    }
    constraint.holds = [space = space_, part, reads, own = distinct_on(*space_, used, bases)](const Choice& choice) {
      PointIndex offset = 0;
      for (const auto& [dimension, rows, stride] : reads) offset += (*rows)[choice[dimension]] * stride;
      return std::ranges::all_of(own, [&](PointIndex base) { return may_hold(*part, *space, base + offset); });
    };
  }
  return {std::move(sizes), std::move(constraints)};
}

}  // namespace runner
