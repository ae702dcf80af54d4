// Loads kernels from a .ptx or .cubin file, and functions from a shared library. They can be named by their symbols or
// by their names in the source.
#pragma once

#include "runner/compile/tools.hpp"

namespace runner {

// Whether the file is a .ptx or .cubin file.
bool is_prebuilt(const CodeFile& file);
// Fills in `built` from the recipe's file, assembling it if it is PTX. Throws CompileError.
void load_prebuilt(const Recipe& recipe, const Toolchain& tools, Built& built);

// Functions of a shared library, which are called through a source that only declares them, under other names.
struct Imports {
  struct Function {
    std::string name, returns;
  };

  Recipe recipe;  // compiles that source, and links it with the library
  std::vector<Function> functions;

  // Puts the functions' own names and result types into what the recipe gave.
  void rename(Compiled& compiled) const;
};

// Throws CompileError.
Imports imports_of(Recipe recipe);

// Fills in the types of a kernel's parameters, as far as its mangled symbol or its PTX reveals them.
void infer_types(Routine& kernel, const std::string& ptx);

}  // namespace runner
