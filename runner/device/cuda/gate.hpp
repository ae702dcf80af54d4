// Measures device time without launch latency, for `clock: gpu`. The steps are queued behind a "gate", a kernel that
// waits for the host to release it, so the device finds them all ready.
//
// While the gate is closed, anything that makes the host wait for the device deadlocks: a sync, a pageable copy,
// loading a kernel, a full queue, CUDA_LAUNCH_BLOCKING, or a profiler that serialises kernels. Planning rejects those
// that it can see (plan/gating.hpp). For the rest, the kernel times out, and the sample is an error.
#pragma once

#include <vector>

#include "kernels/kernels.hpp"
#include "runner/device/cuda/handles.hpp"

namespace runner::cuda {

// For each sample: call close(), issue the steps, call open(), synchronize, and read elapsed().
class Gate {
 public:
  Gate();

  // Launches the gate kernel and records the start event, both in the first stream. The other streams wait for that
  // event. With `all_streams`, so does every stream in the context, since a user's function may use one that it wasn't
  // given. The gate waits for twice the usual time to issue the steps, plus two seconds.
  void close(const std::vector<cudaStream_t>& streams, bool all_streams, double usual_issue_us = 0);
  // Releases the gate kernel without a time, as after an error.
  void abandon() const { flags().open = 1; }
  // Makes the first stream wait for the others.
  void join(const std::vector<cudaStream_t>& streams);
  // Joins the streams, records the stop event, and releases the gate kernel. It first spins until that kernel is
  // running, since earlier work in its stream may not be done, and returns the microseconds that this took.
  double open(const std::vector<cudaStream_t>& streams);

  // Throws GateTimedOut if the gate timed out. `stalled` is the Python function that held the host up, if any did.
  void require_held(const std::string& stalled) const;
  // Does that too, and returns the microseconds between the two events. The device must be idle.
  [[nodiscard]] double elapsed(const std::string& stalled = "") const;

 private:
  double wait_until_held(cudaStream_t stream) const;
  [[nodiscard]] volatile kernels::GateFlags& flags() const { return *static_cast<kernels::GateFlags*>(flags_.get()); }

  bool all_streams_ = false;
  OwnedMemory flags_;
  OwnedEvent start_, stop_, join_;
};

// Times kernels of up to 10 µs between two events, for Device::timer_readings_us().
std::vector<double> short_event_intervals_us();

}  // namespace runner::cuda
