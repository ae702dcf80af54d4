#pragma once

#include "runner/device/device_info.hpp"

namespace runner {

// No built-in has registers or shared memory enough to hold it back, so theirs are zero.
CodeFacts facts_of(const Plan& plan, const RoutineCall& invoked);

// How many of a launch's blocks an SM holds at once, and why no more.
struct Residency {
  enum class Limit : uint8_t { threads, blocks, registers, shared_memory };

  int64_t blocks_per_sm = 0;
  Limit limit = Limit::threads;
};

// The block must be within the device's limits of threads and shared memory.
Residency residency(const Launch& launch, const CodeFacts& code, const DeviceInfo& device);

// A launch's blocks over those that the device holds at once.
double waves_of(const Plan& plan, const Launch& launch, const DeviceInfo& device);
// The part of the device's room that a launch takes, of which there is enough for 128 kernels at most.
double share_of(const Plan& plan, const Launch& launch, const DeviceInfo& device);

// The share of an SM's warps that so many blocks are.
double occupancy_of(int64_t blocks_per_sm, const Extents& block, const DeviceInfo& device);

// A kernel with one shape of block and amount of shared memory, or a function of the user's.
struct CodeUse {
  std::string name, source_name, compiler;
  CodeFacts facts;
  std::optional<Launch> launch;  // the first of its kind
  std::optional<double> occupancy;
};

// Those among the timed steps, as far as the plan tells.
std::vector<CodeUse> code_uses(const Plan& plan, const DeviceInfo& device);

}  // namespace runner
