// Finds out from a kernel's PTX whether it reads or writes through each of its pointer parameters.
//
// A register is derived from a parameter if any instruction computes it from the parameter or from a derived register.
// The parameter is read or written if a derived register is the address of a load or a store. The order of instructions
// is ignored, so the answer may include a use that never happens, but misses none.
#pragma once

#include "runner/code/code.hpp"

namespace runner {

// Returns one PointerUse for each name in `parameters`. `body` is the text between the kernel's braces.
std::vector<PointerUse> pointer_uses(std::string_view body, const Words& parameters);

}  // namespace runner
