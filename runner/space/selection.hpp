// Decides which points of a sweep to run.
#pragma once

#include <optional>
#include <vector>

#include "runner/space/shard.hpp"
#include "runner/space/space.hpp"

namespace runner {

// Checking stops after this many points with errors, since the rest would probably repeat them, slowly.
constexpr int most_failing_points = 2000;

// The most that a sweep can measure without a search.
constexpr uint64_t most_points = 10'000'000;

struct SelectedPoint {
  PointIndex index = 0;
  std::optional<PointIndex> baseline;
  bool is_chosen = true;  // false if it is here only because another point needs it
};

// The restrictions from --points and --shard. Unlike --set and --only, they may leave no points without that being an
// error.
struct Subset {
  std::optional<std::vector<PointIndex>> listed;  // sorted; empty if --points wasn't given
  Shard shard;
  bool adds_needed = true;
};

// The points to run, in the file's order: those that `where`, --set, --only and the subset leave, plus any others that
// they need for `baseline`, `verify` or `at`. Throws LimitError.
std::vector<SelectedPoint> select_points(const Space& space, const Subset& subset, Diagnostics& diagnostics);

// Reports the condition that leaves a sweep or a search with nothing to measure.
void report_no_points(const Space& space, Diagnostics& diagnostics);

}  // namespace runner
