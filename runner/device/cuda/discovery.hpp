#pragma once

#include <vector>

#include "runner/device/device_info.hpp"

namespace runner {

// In CUDA's order, so after CUDA_VISIBLE_DEVICES. Throws DeviceUnavailable, with the cause, if there is none.
std::vector<DeviceInfo> list_gpus();

}  // namespace runner
