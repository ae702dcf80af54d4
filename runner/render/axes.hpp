// Groups a stored run's parameters into the axes of its sweep.
#pragma once

#include "runner/render/parameters.hpp"

namespace runner {

struct StoredAxis {
  std::string name;                // its key under `sweep`
  std::vector<size_t> parameters;  // indices in ShownParameters::entries(); several for a lockstep axis
  std::vector<uint32_t> rows;      // for each point, the number of its value on this axis
  std::vector<size_t> examples;    // for each value, the first point that has it
};

// The key of the lockstep axis that has this parameter. The store keeps it only in the experiment's text.
std::optional<std::string> lockstep_key(const std::string& text, const std::string& parameter);

// The axes that have several values in the run, in the file's order. Replicate axes are left out.
std::vector<StoredAxis> varying_axes(const StoredRun& run, const ShownParameters& parameters);

}  // namespace runner
