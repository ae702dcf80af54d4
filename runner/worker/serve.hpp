// The main loop of a worker: the child process that holds the CUDA context and measures plans for the supervisor.
#pragma once

#include <functional>
#include <memory>

#include "runner/worker/worker.hpp"

namespace runner {

// Opens the device, and answers requests until the supervisor goes away. `find_device` only identifies the device,
// which is quick, so the supervisor can plan while `open_device` runs.
[[noreturn]] void serve(const std::function<Hello()>& find_device,
                        const std::function<std::unique_ptr<Device>()>& open_device, Worker::Use use);

}  // namespace runner
