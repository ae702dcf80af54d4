#pragma once

#include <functional>
#include <map>

#include "runner/device/device_info.hpp"
#include "runner/planner/sweep.hpp"
#include "runner/run/prepare.hpp"
#include "runner/store/records.hpp"

namespace runner {

// What the runs of one command have in common.
struct Invocation {
  std::string batch;
  Words arguments;
  std::map<std::string, std::string> tags;
  Filters filters = {};
  Words experiments = {};  // NOLINT(readability-redundant-member-init): lets a caller leave it out
  std::string purpose = "sweep";
  std::string model = {};  // NOLINT(readability-redundant-member-init): what follows `model:` in --device
};

std::string random_uuid();

// Where a run that starts now comes from, with a fresh seed. `notice` gets a warning if git fails.
RunRecord describe_run(const Sweep& sweep, const DeviceInfo& device, const Invocation& invocation,
                       const std::function<void(const std::string&)>& notice);

// The CUDA_ variables, as JSON.
std::string environment_text();

// The built-in kernels and the way of measuring are in the binary. Only the first call takes time.
const std::string& program_hash();

// A hash of the command's experiments, filters and tags.
std::string selection_of(const Invocation& invocation);

// Reads all of the sweep's inputs, to hash them.
ResumeKey resume_key_of(const Sweep& sweep, const Invocation& invocation);

// "2/8", or nothing.
std::string shard_text(const Filters& filters);

}  // namespace runner
