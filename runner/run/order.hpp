#pragma once

#include <vector>

#include "runner/device/device_info.hpp"
#include "runner/planner/sweep.hpp"

namespace runner {

// The positions to measure, shuffled so that drift doesn't look like the effect of an axis. Points with the same
// `process` stay together, and those that the running worker can take come first.
std::vector<uint32_t> measuring_order(const Sweep& sweep, int64_t seed, const ProcessSettings& running,
                                      const DeviceInfo& device);

}  // namespace runner
