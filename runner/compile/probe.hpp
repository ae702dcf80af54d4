// The source that is compiled in place of a user's file. It includes the file, instantiates what the experiment names,
// and has the compiler describe the types. The routines of a recipe are numbered first, and then its variables.
#pragma once

#include "runner/code/exports.hpp"
#include "runner/compile/elf.hpp"

namespace runner {

// The file alone: an #include of it, or the inline source.
std::string users_source(const CodeFile& file);

// A header that goes before all of the user's code, also before what an -include option names. It has the runner's
// templates and the experiment's macros.
std::string prelude_source(const CodeFile& file);
// -D options for those of the macros that the toolkit's and the system's headers read, such as NDEBUG. nvcc includes
// some of them before the prelude.
Words early_defines(const CodeFile& file);
// The names of the macros under `defines`, and in -D options.
Words macros_of(const CodeFile& file);

// What is compiled after the prelude.
std::string probing_source(const Recipe& recipe);

// A C++ expression for the address of each routine and variable. NVRTC's names have to be `plain`.
Words address_expressions(const Recipe& recipe, bool plain = false);

// A function's parameters, or a variable's one element.
std::vector<FormalParameter> described_types(const Elf& binary, size_t number);

// A function's result type, as C++ spells it. Empty for void.
std::string returned_type(const Elf& library, size_t number);

}  // namespace runner
