// Finds the machine's GPUs and reads their properties.
#pragma once

#include <vector>

#include "runner/device/device_info.hpp"

namespace runner {

// The GPUs in CUDA's order, after CUDA_VISIBLE_DEVICES is applied. Throws DeviceUnavailable, with the cause, if there
// is none.
std::vector<DeviceInfo> list_gpus();

}  // namespace runner
