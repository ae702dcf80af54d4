#pragma once

#include "runner/plan/resources.hpp"

namespace runner {

// Zero for integers.
double default_rtol(ElementType type);

// The other point that a verification compares this one with, if it applies here and has one. Throws InputError.
std::optional<PointIndex> reference_point(const Verification& verification, PointScope& scope);

// Nothing if its `if` rules it out. Throws InputError.
std::optional<Check> build_check(size_t verification, const Space& space, Resources& resources);

}  // namespace runner
