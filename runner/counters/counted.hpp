// What the GPU counted while it ran a point's kernels. A new field also goes into worker/channel.cpp.
#pragma once

#include <array>
#include <stdexcept>

#include "runner/code/instructions.hpp"

namespace runner {

// Thrown when counters can't be read on this machine. Measuring still works.
struct CountersUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// CUPTI's metrics by their names.
using CounterValues = std::map<std::string, double>;

// What one machine instruction did, over all its executions.
struct CountedInstruction {
  uint64_t offset = 0;
  Instruction instruction;
  double warps = 0;
  double threads = 0;     // that were active
  double threads_on = 0;  // of those, the ones whose predicate was true
  // In global memory: sectors of 32 bytes, the fewest that could hold the data, and lines of 128 bytes.
  double sectors = 0, ideal_sectors = 0, lines = 0;
  // In shared memory: the turns that the banks took, and the fewest that could have done.
  double wavefronts = 0, ideal_wavefronts = 0;
  double local_sectors = 0;
  // These count warps.
  double local_accesses = 0, global_atomics = 0, shared_atomics = 0;
};

// One launch of a kernel, which stands for all of the pass's launches of that kernel with that block.
struct CountedKernel {
  std::string name, symbol;
  std::array<int64_t, 3> block{};
  int64_t launches = 0;
  size_t step = 0;  // that made the counted launch
  std::optional<size_t> step_in_graph;
  int64_t launches_of_step = 0;  // of any kernel
  CounterValues values;
  // By function and in order, those that were executed. Empty if counting them would have taken too long.
  std::map<std::string, std::vector<CountedInstruction>> instructions;
  double weight = 1;  // the time of all the launches, as a multiple of the counted one's
  // Only if a Python function launched it, and it has lines.
  std::string cubin = {};  // NOLINT(readability-redundant-member-init)
};

}  // namespace runner
