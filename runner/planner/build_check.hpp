// Turns an entry of `verify` into a Check for one point.
#pragma once

#include "runner/planner/resources.hpp"

namespace runner {

// The relative tolerance that applies if `rtol` isn't given. It is zero for integers.
double default_rtol(ElementType type);

// Builds the check for the verification with this index. Empty if its `if` is false at this point. Throws InputError.
std::optional<Check> build_check(size_t verification, const Space& space, Resources& resources);

}  // namespace runner
