#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runner/space/shard.hpp"
#include "runner/space/space.hpp"

namespace runner {

// After this many points with errors, the rest would most likely repeat them, slowly.
constexpr int most_failing_points = 2000;

struct SelectedPoint {
  PointIndex index = 0;
  std::optional<PointIndex> baseline;
};

// --points and --shard. Unlike --set and --only, they may leave nothing.
struct Subset {
  std::function<bool(const Space&, PointIndex)> is_listed;  // empty without a list
  Shard shard;
};

// In the file's order: the points that `where`, --set, --only and the subset leave, and those that their baselines,
// `verify` and `at` need.
std::vector<SelectedPoint> select_points(const Space& space, const Subset& subset, Diagnostics& diagnostics);

}  // namespace runner
