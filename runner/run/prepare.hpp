// Takes an experiment file through loading, compiling and planning, to a Sweep that is ready to run.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "runner/device/device_info.hpp"
#include "runner/planner/sweep.hpp"
#include "runner/support/text.hpp"

namespace runner {

// The command-line options that choose which points run.
struct Filters {
  Words sets;  // each --set
  Words only;  // each --only
  // From --points: the `params` JSON of the points to run, by experiment name in lower case.
  std::optional<std::map<std::string, std::set<std::string>>> points = std::nullopt;
  std::optional<Shard> shard = std::nullopt;
  bool once = false;  // --once, which compares nothing, so no points are added as baselines or references
  std::optional<int64_t> max_points = std::nullopt;
  std::optional<int64_t> seed = std::nullopt;  // random if empty
  bool compiles = true;                        // false for --no-compile
};

// Loads a file's text, compiles its code and plans its points. Empty if any error was reported to `diagnostics`.
std::optional<Sweep> prepare_sweep(const std::string& path, std::string text, const Filters& filters,
                                   const DeviceInfo& device, Diagnostics& diagnostics);

}  // namespace runner
