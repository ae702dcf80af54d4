// Decides which points of a sweep to run.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runner/space/shard.hpp"
#include "runner/space/space.hpp"

namespace runner {

// Checking stops after this many points with errors, since the rest would probably repeat them, slowly.
constexpr int most_failing_points = 2000;

struct SelectedPoint {
  PointIndex index = 0;
  std::optional<PointIndex> baseline;
};

// The restrictions from --points and --shard. Unlike --set and --only, they may leave no points without that being an
// error.
struct Subset {
  std::function<bool(const Space&, PointIndex)> is_listed;  // empty if --points wasn't given
  Shard shard;
};

// The points to run, in the file's order: those that `where`, --set, --only and the subset leave, plus any others that
// they need for `baseline`, `verify` or `at`.
std::vector<SelectedPoint> select_points(const Space& space, const Subset& subset, Diagnostics& diagnostics);

}  // namespace runner
