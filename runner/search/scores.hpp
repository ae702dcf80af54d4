// Turns one problem's costs into the scores that the model learns. A score depends only on its cost's rank, so neither
// the unit nor the sign of the costs matters, and a very slow point can't distort the model.
#pragma once

#include <optional>
#include <vector>

#include "runner/space/domain.hpp"

namespace runner {

struct ToldCost {
  Choice choice;
  std::optional<double> cost;  // empty if the point failed
};

struct ScoredChoice {
  Choice choice;
  float score = 0;  // from near 0 for the best to 1 for a failure
  bool failed = false;
};

// The best come first, and failures last.
std::vector<ScoredChoice> score_costs(std::vector<ToldCost> told);

// At most `count` of the points, which are in order of their scores: the best ones, and an even spread of the rest.
std::vector<ScoredChoice> thin_out(std::vector<ScoredChoice> points, size_t count);

}  // namespace runner
