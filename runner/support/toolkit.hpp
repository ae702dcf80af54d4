// Where to look for the CUDA toolkit's programs and libraries at run time.
#pragma once

#include "runner/support/text.hpp"

namespace runner {

// Where a CUDA toolkit may be, best first: $CUDA_HOME, $CUDA_PATH, that of the nvcc on the PATH, the one built with,
// and /usr/local/cuda.
Words toolkit_roots();
Words toolkit_library_folders();

}  // namespace runner
