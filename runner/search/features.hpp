// Turns a choice into the numbers that the model compares. An axis gives several, and the model learns which matter.
#pragma once

#include "runner/search/search.hpp"

namespace runner {

// One view of an axis. Two rows are as far apart as their levels, but never more than 1. So an ordered view has levels
// from 0 to 1, and a view with whole numbers only tells whether rows are the same.
struct Feature {
  size_t dimension = 0;
  std::vector<float> levels;  // one for each row
  float usual_weight = 0;     // how much it is expected to matter, before any result is known
};

std::vector<Feature> features_of(const std::vector<Dimension>& dimensions);

}  // namespace runner
