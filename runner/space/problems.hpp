// Divides a space as `best` says. A problem is one setting of the axes that `best` doesn't name, and has one winner. A
// candidate is one setting of the axes under `over`, in one problem. It has a point for each setting of the axes under
// `across`, and for each replicate.
//
// Problems and candidates are identified by a point's number, with the first row on the axes that don't belong to them.
#pragma once

#include "runner/space/conditions.hpp"
#include "runner/space/shard.hpp"

namespace runner {

// The experiment must have `best`.
class Problems {
 public:
  explicit Problems(const Space& space);

  [[nodiscard]] const BestDeclaration& best() const { return *best_; }
  // The axes on which the points of one candidate differ, and those on which the points of one problem do.
  [[nodiscard]] const std::vector<size_t>& pooled_axes() const { return pooled_; }
  [[nodiscard]] const std::vector<size_t>& inner_axes() const { return inner_; }

  [[nodiscard]] PointIndex problem_of(PointIndex point) const { return space_->without(point, inner_); }
  [[nodiscard]] PointIndex candidate_of(PointIndex point) const { return space_->without(point, pooled_); }
  // A number for the point's rows on the axes under `across`.
  [[nodiscard]] PointIndex setting_of(PointIndex point) const { return point - space_->without(point, best_->across); }

  // The problems that a search takes in this shard, in the file's order. Some may turn out to have no candidates.
  // Throws LimitError.
  [[nodiscard]] std::vector<PointIndex> to_search(const Shard& shard) const;

  // How many of the problem's points pass the filters. Empty if that takes too long to count.
  [[nodiscard]] std::optional<uint64_t> count_points(PointIndex problem) const;

  // What a search can choose from in one problem.
  struct Candidates {
    Subspace over;
    Domain domain;
    std::vector<PointIndex> bases;  // a candidate has one point for each; empty if the problem has no candidate
    bool gave_up = false;           // it may have candidates, but none was found

    [[nodiscard]] std::vector<PointIndex> points_of(const Choice& choice) const;
  };
  [[nodiscard]] Candidates candidates_in(PointIndex problem) const;

 private:
  const Space* space_;
  const BestDeclaration* best_;
  std::vector<size_t> pooled_, inner_, given_;
};

}  // namespace runner
