// NVRTC and nvcc read some source differently, and the user's own program is built by nvcc. So NVRTC's code is used
// only where two things hold. No variant relies on what the two are known to differ in, which the preambles here turn
// into compile errors. And one variant of each family has the same machine code from both, which catches what isn't
// known.
#pragma once

#include "runner/compile/headers.hpp"

namespace runner {

// Fails to compile if the file tests a macro that this compiler predefines, such as __NVCC__ or M_PI.
std::string refusing_predefined_macros(const CodeFile& file, const OwnHeaders& headers);

// For NVRTC: makes a call such as pow(float, int) fail to compile. nvcc works that out in double, and NVRTC in float.
std::string refusing_mixed_arithmetic();

// What the variants of one family have in common: all but the numbers and booleans in their macros and templates.
Recipe family_of(Recipe recipe);

bool have_same_code(const Compiled& one, const Compiled& other);

}  // namespace runner
