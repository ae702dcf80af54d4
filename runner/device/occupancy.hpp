// How much of the GPU a launch takes: blocks for each SM, waves and occupancy.
#pragma once

#include "runner/device/device_info.hpp"

namespace runner {

// What is known of a kernel's code. A built-in's registers and shared memory are given as zero, since they never limit
// it.
CodeFacts facts_of(const Plan& plan, const RoutineCall& invoked);

// How many of a launch's blocks an SM holds at once, and why no more.
struct Residency {
  enum class Limit : uint8_t { threads, blocks, registers, shared_memory };

  int64_t blocks_per_sm = 0;
  Limit limit = Limit::threads;
};

// Works out a launch's residency. The block must be within the device's limits of threads and shared memory.
Residency residency(const Launch& launch, const CodeFacts& code, const DeviceInfo& device);

// The number of waves: a launch's blocks, divided by the number that the device holds at once.
double waves_of(const Plan& plan, const Launch& launch, const DeviceInfo& device);
// The share of the device that a launch takes. It is at least 1/128, since a device runs at most 128 kernels at once.
double share_of(const Plan& plan, const Launch& launch, const DeviceInfo& device);

// The share of an SM's warps that this many blocks fill.
double occupancy_of(int64_t blocks_per_sm, const Extents& block, const DeviceInfo& device);

// A kernel with one shape of block and amount of shared memory, or a function of the user's.
struct CodeUse {
  std::string name, source_name, compiler;
  CodeFacts facts;
  std::optional<Launch> launch;  // the first of its kind
  std::optional<double> occupancy;
};

// Lists the kernels and functions among the timed steps, with what the plan tells of them.
std::vector<CodeUse> code_uses(const Plan& plan, const DeviceInfo& device);

}  // namespace runner
