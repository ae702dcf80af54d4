// Helpers for combining declarations from one source file. A file is one program with one copy of its variables, but
// the experiment declares its kernels and functions separately. So those that a point uses together are compiled again
// as one module.
#pragma once

#include "runner/code/code.hpp"

namespace runner {

bool have_same_source(const CodeFile& one, const CodeFile& other);

// Compares the compile settings, ignoring the libraries and whether each is for kernels or for host functions.
bool have_same_settings(const CodeFile& one, const CodeFile& other);

// The source of `one`, with the settings of both. Empty if they give a macro different values.
std::optional<CodeFile> with_both_settings(const CodeFile& one, const CodeFile& other);

}  // namespace runner
