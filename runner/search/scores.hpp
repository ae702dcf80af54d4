// Turns one problem's costs into the scores that the model learns. Scores have no unit, and a very slow point scores
// hardly worse than a slow one, so the model spends its detail on the good points.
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
  float score = 0;  // from 0 for the best to 1
  bool failed = false;
};

// The best come first, and failures last.
std::vector<ScoredChoice> score_costs(std::vector<ToldCost> told);

// At most `count` of the points, which are in order of their scores: the best ones, and an even spread of the rest.
std::vector<ScoredChoice> thin_out(std::vector<ScoredChoice> points, size_t count);

}  // namespace runner
