// Loads kernels from a .ptx or .cubin file, and functions from a shared library. They can be named by their symbols or
// by their names in the source.
#pragma once

#include "runner/compile/tools.hpp"

namespace runner {

// Whether the file is a .ptx or .cubin file.
bool is_prebuilt(const CodeFile& file);
// Fills in `built` from the recipe's file, assembling it if it is PTX. Throws CompileError.
void load_prebuilt(const Recipe& recipe, const Toolchain& tools, Built& built);

// For functions of a shared library: a recipe whose source only declares them, under other names, and links with that
// library. Throws CompileError.
Recipe declaring_functions(Recipe recipe);
// Gives a function that was compiled from such a recipe the name and the result type that the user wrote.
void name_imported(Routine& function, const std::string& name);

// Fills in the types of a kernel's parameters, as far as its mangled symbol or its PTX reveals them.
void infer_types(Routine& kernel, const std::string& ptx);

}  // namespace runner
