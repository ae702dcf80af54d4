// Chooses the order in which a sweep's points are measured.
#pragma once

#include <vector>

#include "runner/device/device_info.hpp"
#include "runner/planner/sweep.hpp"

namespace runner {

// The positions from `first` on that have to be measured, shuffled so that drift over time doesn't look like the effect
// of an axis. Points with the same `process` settings stay together, starting with those of the `running` worker.
std::vector<uint32_t> measuring_order(const Sweep& sweep, uint32_t first, const ProcessSettings& running,
                                      const DeviceInfo& device);

}  // namespace runner
