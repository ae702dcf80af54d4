// A Device that predicts its samples and timelines from a model, and so needs no GPU.
#pragma once

#include "runner/device/device.hpp"
#include "runner/device/model/model.hpp"

namespace runner {

// Opens a device for this model. Every sample of a plan is the same prediction.
std::unique_ptr<Device> open_model_device(Model model);

}  // namespace runner
