// The gate kernel, which holds its stream until the host releases it. runner/device/cuda/gate.hpp explains its use.
#include "kernels/device_clock.cuh"
#include "kernels/kernels.hpp"

namespace kernels {
namespace {

__global__ void hold_until_open(volatile GateFlags* flags, uint64_t timeout_ns) {
  const uint64_t deadline = nanoseconds() + timeout_ns;
  flags->held = 1;
  while (flags->open == 0) {
    if (nanoseconds() > deadline) {
      flags->timed_out = 1;
      return;
    }
  }
}

}  // namespace

const void* gate() { return reinterpret_cast<const void*>(hold_until_open); }

}  // namespace kernels
