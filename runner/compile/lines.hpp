// Ties a cubin's instructions to the user's lines, and finds the lines that the code alone shows to be suspect.
#pragma once

#include "runner/code/elf.hpp"

namespace runner {

// The table for these functions of the cubin. `sources` are the user's files, as in Compiled.
LineTable line_table(const Elf& cubin, const Words& functions, const CodeFile& file,
                     const std::map<std::string, std::string>& sources);

// The same for a kernel that a Python function launches. Its cubin may be empty.
PythonKernel python_kernel(const std::string& symbol, std::string_view cubin, const Words& functions,
                           const std::map<std::string, std::string>& sources);

// Whether the cubin was built with -G.
bool is_debug_build(const Elf& cubin);

// Gives the kernel's `local_memory`, `widens_to_f64` and `debug_build` their lines. It takes back `local_memory` if the
// machine code loads nothing from there.
void mark_suspect_lines(const Elf& cubin, const LineTable& table, Routine& kernel);

}  // namespace runner
