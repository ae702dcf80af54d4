// Applies the conditions that thin a space: `where`, --only, and the `if` of `best`. They can be tested at one point,
// or turned into a Domain, which finds the points that pass without trying them all.
#pragma once

#include "runner/space/domain.hpp"
#include "runner/space/point_scope.hpp"

namespace runner {

// Throws InputError.
bool all_hold(const std::vector<Expr>& conditions, PointScope& scope);

// Whether a condition can be true at the point, as far as can be told before measuring. One with an error counts as
// true, so that the error is reported when the point is planned.
bool may_hold(const Expr& condition, const Space& space, PointIndex point);

// Whether --set, `where` and --only all keep the point. Throws InputError.
bool passes_filters(const Space& space, PointIndex point);

// Whether the `if` of `best` can be true at the point.
bool may_win(const Space& space, PointIndex point);

// Some axes of a space, as the dimensions of a Domain. A dimension's values are the rows that --set leaves.
class Subspace {
 public:
  // Which conditions apply: `where`; also --only; also the `if` of `best`.
  enum class Keeps : uint8_t { where, filtered, possible_winners };

  // The Space must outlive this and its domains. `axes` are in rising order.
  Subspace(const Space& space, std::vector<size_t> axes) : space_(&space), axes_(std::move(axes)) {}
  explicit Subspace(const Space& space);

  // A choice's part of a point's number. Add it to a point that has the first row on these axes.
  [[nodiscard]] PointIndex offset_of(const Choice& choice) const;
  // The point must have rows that --set leaves.
  [[nodiscard]] Choice choice_at(PointIndex point) const;

  // The choices that pass when they are added to each of the `bases`. Conditions on the axes in `open` are ignored.
  [[nodiscard]] Domain domain(Keeps keeps, const std::vector<PointIndex>& bases = {0},
                              const std::vector<size_t>& open = {}) const;

 private:
  const Space* space_;
  std::vector<size_t> axes_;
};

}  // namespace runner
