#pragma once

#include <string>

#include "runner/plan/plan.hpp"

namespace runner {

// "126", or "126x256": extents of 1 at the end are left out.
std::string describe(const Extents& extents);

// "copy 200 MB from source to target in transfer"
std::string describe(const Plan& plan, const Operation::Action& action);

}  // namespace runner
