#pragma once

#include <map>
#include <optional>
#include <set>

#include "runner/device/device_info.hpp"
#include "runner/planner/sweep.hpp"
#include "runner/support/text.hpp"

namespace runner {

struct Filters {
  Words sets;
  Words only;
  // For each experiment, by its name in lower case, the `params` of the points to run.
  std::optional<std::map<std::string, std::set<std::string>>> points = std::nullopt;
  std::optional<Shard> shard = std::nullopt;
  bool once = false;  // nothing is compared, so no point is added as another's baseline or reference
};

// From a file's text to a sweep that is ready to run, with its code compiled. Nothing if there is any error.
std::optional<Sweep> prepare_sweep(const std::string& path, std::string text, const Filters& filters,
                                   const DeviceInfo& device, Diagnostics& diagnostics);

}  // namespace runner
