// Finds out from a kernel's PTX what it does through each of its pointer parameters.
//
// A register is derived from a parameter if any instruction computes it from one that is. A parameter is read or
// written if a derived register is the address of a load or a store. The order of instructions is ignored, so the
// answer may include a use that never happens, and lacks none that can.
#pragma once

#include "runner/code/code.hpp"

namespace runner {

// `body` is the text between the kernel's braces. Returns one use for each of the parameters' names.
std::vector<PointerUse> pointer_uses(std::string_view body, const Words& parameters);

}  // namespace runner
