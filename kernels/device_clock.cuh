// Reads the GPU's nanosecond timer, for kernels that wait for a given time.
#pragma once

#include <cstdint>

namespace kernels {

// Unlike clock64(), this doesn't depend on the clock rate.
// NOLINTNEXTLINE(misc-use-internal-linkage): the check takes .cuh for a source file
__device__ inline uint64_t nanoseconds() {
  uint64_t now = 0;  // NOLINT(misc-const-correctness): the instruction writes it
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

}  // namespace kernels
