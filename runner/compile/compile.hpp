// The entry point for compiling the user's kernels and host functions. None of the user's code is run.
#pragma once

#include <functional>

#include "runner/code/variants.hpp"

namespace runner {

// Returns the function that compiles one sweep's batches of recipes. Those that aren't in the cache are compiled in
// parallel, one process for each core. What it has learnt of NVRTC and nvcc in one batch serves for the next.
//
// `notice` is called with lines of progress and warnings for the user. A `quiet` one reports only on its first batch.
Compile compiler_for(int64_t compute_capability, std::function<void(const std::string&)> notice, bool quiet);

}  // namespace runner
