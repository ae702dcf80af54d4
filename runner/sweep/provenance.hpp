#pragma once

#include <map>

#include "runner/device/device_info.hpp"
#include "runner/plan/sweep.hpp"
#include "runner/store/records.hpp"
#include "runner/sweep/prepare.hpp"

namespace runner {

// What the runs of one command have in common.
struct Invocation {
  std::string batch;
  Words arguments;
  std::map<std::string, std::string> tags;
  Filters filters = {};
  Words experiments = {};  // NOLINT(readability-redundant-member-init): lets a caller leave it out
};

std::string random_uuid();

// Where a run that starts now comes from, with a fresh seed.
RunRecord describe_run(const Sweep& sweep, const DeviceInfo& device, const Invocation& invocation);

// The CUDA_ variables, as JSON.
std::string environment_text();

// The built-in kernels and the way of measuring are in the binary. Only the first call takes time.
const std::string& program_hash();

Origin origin_of(const Sweep& sweep, const Invocation& invocation);

// "2/8", or nothing.
std::string shard_text(const Filters& filters);

}  // namespace runner
