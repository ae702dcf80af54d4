#pragma once

#include "runner/compile/tools.hpp"

namespace runner {

// Kernels from a .ptx or .cubin file, found by their symbols or by their names in the source.
bool is_prebuilt(const CodeFile& file);
void load_prebuilt(const Recipe& recipe, const Toolchain& tools, Built& built);

// Gives those of a kernel's parameters a type that its symbol or the PTX tells.
void infer_types(Routine& kernel, const std::string& ptx);

}  // namespace runner
