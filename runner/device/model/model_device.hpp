#pragma once

#include "runner/device/device.hpp"
#include "runner/device/model/model.hpp"

namespace runner {

// Every sample of a plan is the same prediction.
std::unique_ptr<Device> open_model_device(Model model);

}  // namespace runner
