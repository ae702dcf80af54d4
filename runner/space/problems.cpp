#include "runner/space/problems.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace runner {
namespace {

constexpr uint64_t most_searched_problems = 10'000;
constexpr uint64_t most_points_in_a_candidate = 10'000;

bool has_axis(const std::vector<size_t>& axes, size_t axis) { return std::ranges::find(axes, axis) != axes.end(); }

}  // namespace

// NOLINTNEXTLINE(bugprone-unchecked-optional-access): value() throws if the caller broke the precondition
Problems::Problems(const Space& space) : space_(&space), best_(&space.experiment().best.value()) {
  for (size_t axis = 0; axis < space.experiment().axes.size(); ++axis) {
    const bool pooled = has_axis(best_->across, axis) || has_axis(space.replicate_axes(), axis);
    if (pooled) pooled_.push_back(axis);
    (pooled || has_axis(best_->over, axis) ? inner_ : given_).push_back(axis);
  }
}

std::vector<PointIndex> Problems::to_search(const Shard& shard) const {
  uint64_t pooled_points = 1;
  for (const size_t axis : pooled_) pooled_points *= space_->experiment().axes[axis].chosen_rows.size();
  if (pooled_points > most_points_in_a_candidate) {
    throw LimitError(best_->span, fmt::format("with 'across' and the replicates, each choice has {} points to measure, "
                                              "past the limit of {} for a search",
                                              pooled_points, most_points_in_a_candidate));
  }
  const Subspace given(*space_, given_);
  const Domain domain = given.domain(Subspace::Keeps::possible_winners, {0}, inner_);
  std::vector<PointIndex> problems;
  uint64_t number = 0;
  const auto take = [&](const Choice& choice) {
    if (shard.takes_turn(number++)) problems.push_back(given.offset_of(choice));
  };
  if (domain.count().value_or(UINT64_MAX) <= most_searched_problems && domain.for_each(take)) return problems;
  throw LimitError(best_->span,
                   fmt::format("each setting of the axes that aren't under 'over' is searched by itself, and there are "
                               "more than the limit of {}; is an axis missing here?",
                               most_searched_problems));
}

std::optional<uint64_t> Problems::count_points(PointIndex problem) const {
  return Subspace(*space_, inner_).domain(Subspace::Keeps::filtered, {problem}).count();
}

Problems::Candidates Problems::candidates_in(PointIndex problem) const {
  constexpr auto keeps = Subspace::Keeps::possible_winners;
  const Subspace over(*space_, best_->over);
  const Subspace pooled(*space_, pooled_);
  std::mt19937_64 random(problem);
  bool gave_up = false;
  const auto has_any = [&](const Domain& domain) {
    if (domain.draw(random)) return true;
    gave_up = gave_up || domain.count() != 0;
    return false;
  };
  // A setting of `across` that has no points at all is left out. A candidate must have a point in each of the others.
  std::vector<PointIndex> bases;
  pooled.domain(keeps, {problem}, best_->over).for_each([&](const Choice& choice) {
    const PointIndex base = problem + pooled.offset_of(choice);
    if (!gave_up && has_any(over.domain(keeps, {base}))) bases.push_back(base);
  });
  Domain domain = over.domain(keeps, bases);
  if (gave_up || (bases.size() > 1 && !has_any(domain))) bases.clear();
  return {over, std::move(domain), std::move(bases), gave_up};
}

std::vector<PointIndex> Problems::Candidates::points_of(const Choice& choice) const {
  std::vector<PointIndex> points = bases;
  for (PointIndex& point : points) point += over.offset_of(choice);
  return points;
}

}  // namespace runner
