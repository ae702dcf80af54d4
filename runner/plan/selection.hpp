#pragma once

#include <optional>
#include <vector>

#include "runner/plan/space.hpp"

namespace runner {

// After this many points with errors, the rest would most likely repeat them, slowly.
constexpr int most_failing_points = 2000;

struct SelectedPoint {
  PointIndex index = 0;
  std::optional<PointIndex> baseline;
};

// In the file's order: the points that `where`, --set and --only leave, and those that their baselines, `verify` and
// `at` need.
std::vector<SelectedPoint> select_points(const Space& space, Diagnostics& diagnostics);

}  // namespace runner
