#pragma once

#include "runner/code/code.hpp"

namespace runner {

// The declarations between the parentheses of ".entry SYMBOL(".
Words ptx_parameters(std::string_view ptx, const std::string& symbol);

// Fills in what the kernel's instructions tell.
void read_ptx(std::string_view ptx, const Words& writable_variables, Routine& kernel);

}  // namespace runner
