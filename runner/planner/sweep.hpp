// A sweep is an experiment expanded into its points, each of which has been planned once to check it. A full sweep has
// all its points from the start. A search adds them round by round.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "runner/code/variants.hpp"
#include "runner/plan/plan.hpp"
#include "runner/space/selection.hpp"
#include "runner/space/space.hpp"

namespace runner {

// One setting of all the axes. Points refer to each other by their positions in the sweep.
struct Point {
  PointIndex index = 0;
  std::optional<uint32_t> baseline;
  uint32_t process = 0;      // in Sweep::processes
  uint32_t measured_at = 0;  // its own position, or that of the first point with an equal plan
  float device_bytes = 0;
  uint32_t steps_hash = 0;  // of its timed steps' ids, which may differ between points with equal plans
  bool is_chosen = true;    // false if the filters leave it out, and it is here only because another point needs it
  bool is_needed = false;   // by another point; only set in a search
  bool can_run = true;      // false if its plan, or that of a point that it is verified against, has a failure
};

// What is needed to tell whether a new point's plan equals an earlier one.
struct PlanIndex {
  struct FirstWord {
    size_t operator()(const PlanHash& hash) const { return hash[0] ^ hash[1]; }
  };
  std::vector<PlanHash> hashes;  // by position
  std::unordered_map<PlanHash, uint32_t, FirstWord> first_with_key;
};

// An experiment whose every point is known to have a valid plan. Plans aren't kept, since a million wouldn't fit.
struct Sweep {
  std::unique_ptr<const Experiment> experiment;
  Space space;
  std::vector<Point> points;
  std::unique_ptr<CompiledVariants> code;
  std::vector<std::vector<VariantUse>> variants;  // for each point, if the file has code of its own
  std::vector<ProcessSettings> processes;
  std::vector<uint32_t> by_index;  // the points' positions, in the file's order
  // In a search, the errors in the file that show only at some points, by position. Those points fail.
  std::map<uint32_t, std::string> mistakes;
  PlanIndex plan_index;  // kept only for a search
  Compile compile;       // empty for --no-compile
  Shard shard{};
  bool is_listed = false;  // its points come from --points
  bool adds_needed = true;
  int64_t seed = 0;
  uint64_t hash = 0;  // of all its points' plans, code included
  size_t distinct_plans = 0;
  double most_device_bytes = 0;
  double most_host_bytes = 0;
  bool any_plan_fails = false;
  bool lacks_code = false;  // some points have no plan, since nothing is compiled
  bool only_single_launches = true;
  bool declares_bytes = false;
  bool declares_flops = false;

  // Builds the point's plan again.
  [[nodiscard]] Plan plan(size_t position) const;
  [[nodiscard]] std::optional<uint32_t> position_of(PointIndex index) const;
};

// Selects the points, compiles their code and checks their plans. The result is usable only if `diagnostics` has no
// error. For a search, it has no points yet.
Sweep expand(std::unique_ptr<const Experiment> experiment, const Subset& subset, const Compile& compile,
             Diagnostics& diagnostics);

// Adds a round of points to a search, in this order, followed by those that they need. It compiles and plans them.
// Points that the sweep has already are left as they are.
void add_points(Sweep& sweep, const std::vector<PointIndex>& wanted);

// Drops a search's points, but keeps their compiled code.
void drop_points(Sweep& sweep);

}  // namespace runner
