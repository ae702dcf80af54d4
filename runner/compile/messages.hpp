// Parses the messages of gcc, clang, NVRTC, and nvcc and its tools.
#pragma once

#include "runner/code/code.hpp"

namespace runner {

// The first lines of a failed compile's output, without those that are only about the runner's generated source.
std::string first_lines(const std::string& log);

// The first line of each warning about the user's code, without duplicates.
Words warnings_in(const std::string& log);

// A place where the user's source redefines a macro that the experiment sets.
struct Redefinition {
  std::string macro;
  std::string place;  // "kernel.cu:12"; empty if the compiler doesn't tell
};
// Finds the first warning that one of `macros` is redefined with another value.
std::optional<Redefinition> redefinition_in(const std::string& log, const Words& macros);

// Why this GPU can't run the code, if ptxas or nvlink says that it exceeds a hardware limit or is for another
// architecture. Otherwise empty.
std::string unfitness_in(const std::string& log);

}  // namespace runner
