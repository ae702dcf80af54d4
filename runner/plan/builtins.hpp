#pragma once

#include "runner/code/signature.hpp"

namespace runner {

// Null if there is none of that name.
const Signature* find_builtin(std::string_view name, bool on_host);
Words builtin_names(bool on_host);

}  // namespace runner
