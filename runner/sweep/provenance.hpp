#pragma once

#include <map>

#include "runner/device/device_info.hpp"
#include "runner/plan/sweep.hpp"
#include "runner/store/records.hpp"

namespace runner {

// What the runs of one command have in common.
struct Invocation {
  std::string batch;
  Words arguments;
  std::map<std::string, std::string> tags;
};

std::string random_uuid();

// Where a run that starts now comes from, with a fresh seed.
RunRecord describe_run(const Sweep& sweep, const DeviceInfo& device, const Invocation& invocation);

}  // namespace runner
