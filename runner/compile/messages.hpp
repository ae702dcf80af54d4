// Reads what the compilers print: gcc, clang, nvcc's own tools and NVRTC.
#pragma once

#include "runner/code/code.hpp"

namespace runner {

// The start of a failed compile's output, without the lines that are only about the runner's own source.
std::string first_lines(const std::string& log);

// The first line of each warning about the user's code, once.
Words warnings_in(const std::string& log);

struct Redefinition {
  std::string macro;
  std::string place;  // "kernel.cu:12"; empty if the compiler doesn't tell
};
// The first of these macros that is defined again with another value.
std::optional<Redefinition> redefinition_in(const std::string& log, const Words& macros);

// What ptxas says of code that needs more of something than the GPU has, or another GPU. Empty if it says no such
// thing.
std::string unfitness_in(const std::string& log);

}  // namespace runner
