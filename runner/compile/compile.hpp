// The entry point for compiling the user's kernels and host functions. None of the user's code is run.
#pragma once

#include <functional>

#include "runner/code/code.hpp"

namespace runner {

// Returns a result for each recipe. Those that aren't in the cache are compiled in parallel, one process for each core.
// `notice` is called with lines of progress and warnings for the user.
std::vector<Compiled> compile_all(const std::vector<Recipe>& recipes, int64_t compute_capability,
                                  const std::function<void(const std::string&)>& notice);

}  // namespace runner
