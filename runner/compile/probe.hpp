// The source that is compiled in place of a user's file. It includes the file, instantiates what the experiment names,
// and has the compiler describe the types. The routines of a recipe are numbered first, and then its variables.
#pragma once

#include "runner/compile/elf.hpp"

namespace runner {

// The macros and the file alone.
std::string plain_source(const CodeFile& file);
std::string probing_source(const Recipe& recipe);

// A C++ expression for the address of each routine and variable. NVRTC's names have to be `plain`.
Words address_expressions(const Recipe& recipe, bool plain = false);

// A function's parameters, or a variable's one element.
std::vector<Formal> described_types(const Elf& binary, size_t number);

// The functions of a shared object. The first calls a routine; the second gives what has gone wrong since it was last
// asked, or null.
std::string call_symbol(size_t number);
constexpr const char* problem_symbol = "runner_problem";

}  // namespace runner
