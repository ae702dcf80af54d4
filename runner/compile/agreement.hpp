// Decides when NVRTC, which is faster, can stand in for nvcc. The two compile some source differently, and what counts
// is nvcc's code, since the user's own program is built with it. So NVRTC's code is used only if both of these hold:
//
// First, no variant relies on a known difference; the preambles here turn those into compile errors. Second, one
// variant of each family gives the same machine code with both compilers, which catches unknown differences.
#pragma once

#include "runner/compile/headers.hpp"

namespace runner {

// A preamble that fails to compile if the file tests a macro that the compiler predefines, such as __NVCC__ or M_PI.
std::string refusing_predefined_macros(const CodeFile& file, const OwnHeaders& headers);

// A preamble for NVRTC that makes a call such as pow(float, int) fail to compile. nvcc computes that in double, and
// NVRTC in float.
std::string refusing_mixed_arithmetic();

// The key of a recipe's family: the recipe without the numbers and booleans in its macros and template arguments.
Recipe family_of(Recipe recipe);

// Whether all the routines of two results have the same machine code.
bool have_same_code(const Compiled& one, const Compiled& other);

}  // namespace runner
