// Reads from a compiler's output what the planner and the device need to know. Both functions throw CompileError.
#pragma once

#include "runner/compile/tools.hpp"

namespace runner {

// The user's own files among those that were read: `sources`, `binaries` and `libraries`.
void describe_inputs(const Built& built, const Toolchain& tools, Compiled& compiled);

// The binary with its routines and variables. The inputs must have been described, since they enter a function's hash.
void describe_routines(const Recipe& recipe, const Built& built, Compiled& compiled);

}  // namespace runner
