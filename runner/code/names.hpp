#pragma once

#include <string>

#include "runner/support/text.hpp"

namespace runner {

// "ns::reduce<float, 256>" for a kernel's symbol.
std::string source_name(const std::string& symbol);
// The types of its parameters, as C++ spells them. None for an `extern "C"` one.
Words parameter_types(const std::string& symbol);
// "ns::reduce" for "ns::reduce<float, 256>" or "ns::reduce(float*)".
std::string bare_name(const std::string& name);

// "no kernel named 'x' in a.cu; it has: y, z"
std::string no_such(std::string_view noun, const std::string& name, const std::string& path, const Words& known);

}  // namespace runner
