#pragma once

#include "runner/device/device.hpp"

namespace runner {

// A process can have only one, and can't get another after a crash. Throws DeviceUnavailable.
std::unique_ptr<Device> open_cuda_device(const std::string& selector, Schedule schedule);

}  // namespace runner
