#pragma once

#include <functional>
#include <memory>

#include "runner/worker/worker.hpp"

namespace runner {

// The life of a worker process: it opens the device and answers requests until the supervisor goes.
[[noreturn]] void serve(const std::function<Hello()>& find_device,
                        const std::function<std::unique_ptr<Device>()>& open_device, Worker::Use use);

}  // namespace runner
