// A user's file is one program, with one copy of its variables. The experiment declares its kernels and functions one
// by one, so those that a point uses together are compiled again as one module.
#pragma once

#include "runner/code/code.hpp"

namespace runner {

bool have_same_source(const CodeFile& one, const CodeFile& other);

// Apart from their libraries, and from whether they are for kernels or for functions.
bool have_same_settings(const CodeFile& one, const CodeFile& other);

// One source with the settings of both. Nothing if they give a macro different values.
std::optional<CodeFile> with_both_settings(const CodeFile& one, const CodeFile& other);

}  // namespace runner
