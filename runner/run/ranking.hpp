// Ranks the candidates of one problem. It is arithmetic on plain numbers, which serves both a run and `runner best`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace runner {

// An objective, with the range in which it probably lies. The range is a single number if nothing is known of it.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// One point of a problem.
struct Entrant {
  uint64_t candidate = 0;            // equal for the points of one candidate
  uint64_t setting = 0;              // equal for points with the same values on the axes under `across`
  std::optional<Estimate> estimate;  // empty if the point can't win
  bool confirmed = false;            // the estimate comes from measuring it again
};

// One candidate.
struct Standing {
  std::vector<size_t> members;       // its entrants' indices
  std::optional<Estimate> estimate;  // empty if it can't win
  bool confirmed = false;
  bool tied = false;  // it isn't the winner, but isn't clearly worse
};

// Returns the candidates, best first, with those that can't win at the end. Equal ones keep their order.
//
// A candidate's estimate is the median over its replicates, and the geometric mean over the settings. It can win only
// if it has every setting that any entrant has, and an estimate for each of its points.
std::vector<Standing> rank(std::span<const Entrant> entrants, bool maximizes);

// Moves the best confirmed candidate to the front, if there is one, and marks those that tie with the first.
void name_winner(std::vector<Standing>& standings, bool maximizes);

// Whether the whole range of `one` is worse than that of `other`, by more than `margin` as a fraction.
bool is_clearly_worse(const Estimate& one, const Estimate& other, bool maximizes, double margin = 0);

// The median of repeated estimates. Its range covers both their own ranges and their scatter.
Estimate pooled(std::span<const Estimate> repeats);

}  // namespace runner
