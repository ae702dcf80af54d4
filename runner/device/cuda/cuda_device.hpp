// The implementation of Device for a real GPU.
#pragma once

#include "runner/device/device.hpp"

namespace runner {

// Opens the GPU that `selector` names by index or UUID. A process can open only one, and can't open another after a
// crash. Throws DeviceUnavailable.
std::unique_ptr<Device> open_cuda_device(const std::string& selector);

}  // namespace runner
