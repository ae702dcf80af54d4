// Reports the compilers' errors and warnings for a whole sweep, once all its variants have been compiled.
#pragma once

#include "runner/planner/sweep.hpp"

namespace runner {

// Reports an error for a kernel or function that compiles in no variant, and for a macro that its file redefines.
// Reports each compiler warning once, and warns of a function whose result is ignored.
void report_on_code(const Sweep& sweep, Diagnostics& diagnostics);

}  // namespace runner
