// Checks the arguments in an experiment file against the parameter types of the code, and lays them out as C does.
#pragma once

#include "runner/planner/resources.hpp"

namespace runner {

// An argument doesn't fit its parameter. It may still fit another variant of the same code.
struct ArgumentMismatch : InputError {
  using InputError::InputError;
};

// Evaluates a step's `args` for a kernel or function with this signature. Throws InputError.
std::vector<Argument> build_arguments(const Signature& signature, const ArgumentSpecs& given, Resources& resources,
                                      bool on_host);
// Evaluates one entry of `symbols` for the variable that it sets. Throws InputError.
Assignment build_assignment(const Variable& variable, const SymbolDeclaration& symbol, Resources& resources);

// Names an argument at the start of a message: "argument 2 ('out') of scale(...)".
std::string argument_title(const Signature& signature, size_t number);

}  // namespace runner
