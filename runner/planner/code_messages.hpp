// What there is to tell the user about the code that a sweep has compiled.
#pragma once

#include "runner/planner/sweep.hpp"

namespace runner {

// Errors for code of which no variant compiles, and for a macro that its file redefines. Warnings for what the compiler
// warned of, once each, and for a function's result that is ignored.
void report_on_code(const Sweep& sweep, Diagnostics& diagnostics);

}  // namespace runner
