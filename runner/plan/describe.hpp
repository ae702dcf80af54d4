// Describes a plan's operations in words, for `check --steps`, timelines and messages.
#pragma once

#include <string>

#include "runner/plan/plan.hpp"

namespace runner {

// A grid or block size as text: "126" or "126x256". Trailing extents of 1 are left out.
std::string describe(const Extents& extents);

// An operation as text: "copy 200 MB from source to target in transfer".
std::string describe(const Plan& plan, const Operation::Action& action);

}  // namespace runner
