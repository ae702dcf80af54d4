#pragma once

#include "runner/device/model/model.hpp"
#include "runner/schedule/placement.hpp"

namespace runner {

// What a model predicts for one step, run alone.
Cost cost_of(const Plan& plan, const Operation::Action& action, const Model& model);

}  // namespace runner
