// Checks what an experiment gives against what the code takes, and lays it out as C does.
#pragma once

#include "runner/planner/resources.hpp"

namespace runner {

// The two don't go together, though each may be right by itself.
struct ArgumentMismatch : InputError {
  using InputError::InputError;
};

// Both throw InputError.
std::vector<Argument> build_arguments(const Signature& signature, const ArgumentSpecs& given, Resources& resources,
                                      bool on_host);
Assignment build_assignment(const Variable& variable, const SymbolDeclaration& symbol, Resources& resources);

// "argument 2 ('out') of scale(...)", to start a message.
std::string argument_title(const Signature& signature, size_t number);

}  // namespace runner
