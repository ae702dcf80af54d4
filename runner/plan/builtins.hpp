// The signatures of the built-in kernels and host functions. The kernels themselves are in kernels/builtin.cu.
#pragma once

#include "runner/code/signature.hpp"

namespace runner {

// The signature of a built-in kernel, or of a built-in function if `on_host` is set. Null if there is none by that
// name.
const Signature* find_builtin(std::string_view name, bool on_host);
Words builtin_names(bool on_host);

}  // namespace runner
