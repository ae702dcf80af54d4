// Fills in a Compiled, which the planner and the devices use, from a compiler's output. Both functions throw
// CompileError.
#pragma once

#include "runner/compile/tools.hpp"

namespace runner {

// Sets `sources`, `binaries` and `libraries` to the user's files among those that the compiler read.
void describe_inputs(const Built& built, const Toolchain& tools, Compiled& compiled);

// Sets the binary, its routines and its variables. Call describe_inputs() first: a host function's hash covers the
// inputs.
void describe_routines(const Recipe& recipe, const Built& built, Compiled& compiled);

}  // namespace runner
