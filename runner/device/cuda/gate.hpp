// Device time without launch latency: the steps are queued behind a kernel that waits for the host, so the device
// finds them all ready.
//
// While the gate is closed, whatever makes the host wait for the device deadlocks: a sync, a pageable copy, loading
// a kernel, a full queue, CUDA_LAUNCH_BLOCKING, a profiler that runs kernels in turn. Plans are checked for the first
// few (plan/gating.hpp). For the others the kernel gives up by itself, and the sample is an error, not a time.
#pragma once

#include <vector>

#include "kernels/kernels.hpp"
#include "runner/device/cuda/handles.hpp"

namespace runner::cuda {

class Gate {
 public:
  Gate();

  // The first stream carries the gate and both timing events. The others wait for the start and join the stop.
  // With `all_streams`, so does every stream of the context, since a function may use one that it wasn't given.
  void close(const std::vector<cudaStream_t>& streams, bool all_streams);
  // Returns the microseconds that it first had to spin, until the first stream had done its work before the gate.
  double open(const std::vector<cudaStream_t>& streams);

  // After the device is idle. Throws PointError if the gate gave up.
  [[nodiscard]] double elapsed() const;

 private:
  double wait_until_held(cudaStream_t stream) const;
  [[nodiscard]] volatile kernels::GateFlags& flags() const { return *static_cast<kernels::GateFlags*>(flags_.get()); }

  bool all_streams_ = false;
  OwnedMemory flags_;
  OwnedEvent start_, stop_, join_;
};

// The step of the events' timer, found from the intervals that it reads.
double measure_event_tick_us();

}  // namespace runner::cuda
