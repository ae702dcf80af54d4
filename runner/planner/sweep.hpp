// A sweep is an experiment expanded into its points, each of which has been planned once to check it.
#pragma once

#include <memory>
#include <optional>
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
};

// An experiment whose every point is known to have a valid plan. Plans aren't kept, since a million wouldn't fit.
struct Sweep {
  std::unique_ptr<const Experiment> experiment;
  Space space;
  std::vector<Point> points;
  std::unique_ptr<CompiledVariants> code;
  std::vector<std::vector<VariantUse>> variants;  // for each point, if the file has code of its own
  std::vector<ProcessSettings> processes;
  Shard shard{};
  uint64_t hash = 0;  // of all its points' plans, code included
  size_t distinct_plans = 0;
  double most_device_bytes = 0;
  double most_host_bytes = 0;
  bool any_plan_fails = false;
  bool only_single_launches = true;
  bool declares_bytes = false;
  bool declares_flops = false;

  // Builds the point's plan again.
  [[nodiscard]] Plan plan(size_t position) const;
  [[nodiscard]] std::optional<uint32_t> position_of(PointIndex index) const;
};

// Selects the points, compiles their code and checks their plans. The result is usable only if `diagnostics` has no
// error.
Sweep expand(std::unique_ptr<const Experiment> experiment, const Subset& subset, const Compile& compile,
             Diagnostics& diagnostics);

}  // namespace runner
