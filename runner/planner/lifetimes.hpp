// Checks the use of buffers that `alloc` and `free` steps manage.
#pragma once

#include "runner/plan/plan.hpp"

namespace runner {

// Marks the buffers that steps allocate as transient. Throws InputError if one is used while it isn't allocated, or is
// still allocated at the end of a pass.
void check_lifetimes(Plan& plan);

}  // namespace runner
