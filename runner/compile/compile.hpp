#pragma once

#include <functional>

#include "runner/code/code.hpp"

namespace runner {

// A result for each recipe: from the cache, or else compiled in as many processes as there are cores. No user's code is
// run. `notice` gets lines for the user to read.
std::vector<Compiled> compile_all(const std::vector<Recipe>& recipes, int64_t compute_capability,
                                  const std::function<void(const std::string&)>& notice);

}  // namespace runner
