#pragma once

#include <functional>
#include <memory>

#include "runner/device/device.hpp"

namespace runner {

// The life of a worker process: it opens the device and answers requests until the supervisor goes.
[[noreturn]] void serve(const std::function<DeviceInfo()>& find_device,
                        const std::function<std::unique_ptr<Device>()>& open_device);

}  // namespace runner
