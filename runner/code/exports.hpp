// The symbols that a shared object with the user's functions exports, so that the worker can find them.
#pragma once

#include <string>

namespace runner {

// `call_symbol` calls a routine, and returns its status or 0. The next two return the
// handle of one of the recipe's kernels, and the address of one of its variables.
inline std::string call_symbol(size_t number) { return "runner_call_" + std::to_string(number); }
inline std::string kernel_symbol(size_t number) { return "runner_kernel_" + std::to_string(number); }
inline std::string variable_symbol(size_t number) { return "runner_variable_" + std::to_string(number); }
// Returns what has gone wrong since it was last asked, or null.
constexpr const char* problem_symbol = "runner_problem";
// Returns the handle of a kernel. Only an object that nvcc built has it.
constexpr const char* any_kernel_symbol = "runner_any_kernel";

}  // namespace runner
