// Converts between mangled symbols and the names that the user wrote in the source.
#pragma once

#include <string>

#include "runner/support/text.hpp"

namespace runner {

// A kernel's name in the source, such as "ns::reduce<float, 256>", given its symbol.
std::string source_name(const std::string& symbol);
// The same, but a built-in loses its namespace.
std::string kernel_name(const std::string& symbol);
// The parameter types in a mangled symbol, as C++ spells them. Empty for an `extern "C"` symbol.
Words parameter_types(const std::string& symbol);
// A name without its template arguments or parameters: "ns::reduce" for "ns::reduce<float, 256>".
std::string bare_name(const std::string& name);
// The same without namespaces either: "reduce".
std::string plain_name(const std::string& name);
// The two parts of "cudaError_t scale(float*)": "scale(float*)", and "cudaError_t". A name need have no result type.
std::string without_result(const std::string& name);
std::string result_of(const std::string& name);

// The message for a name that isn't in a file: "no kernel named 'x' in a.cu, which has y, z".
std::string no_such(std::string_view noun, const std::string& name, const std::string& path, const Words& known);

}  // namespace runner
