#pragma once

#include "runner/planner/resources.hpp"

namespace runner {

// Zero for integers.
double default_rtol(ElementType type);

// Nothing if its `if` rules it out. Throws InputError.
std::optional<Check> build_check(size_t verification, const Space& space, Resources& resources);

}  // namespace runner
