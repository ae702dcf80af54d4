// Evaluates the expressions of `runner show --only` and `--sort` on the points of a stored run.
#pragma once

#include <optional>
#include <vector>

#include "runner/store/read.hpp"
#include "runner/support/text.hpp"

namespace runner {

// The indices in StoredRun::points of those for which every condition holds, in the order of the keys. A missing value
// fails a condition, and sorts last. Prints errors and warnings, and returns empty after an error.
std::optional<std::vector<size_t>> picked_points(const StoredRun& run, const Words& conditions, const Words& keys);

}  // namespace runner
