#include "runner/device/cuda/gate.hpp"

#include <array>

#include "runner/device/cuda/kernel.hpp"
#include "runner/device/device.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner::cuda {

Gate::Gate()
    : flags_(make_pinned_memory(sizeof(kernels::GateFlags), cudaHostAllocMapped)),
      start_(make_event(true)),
      stop_(make_event(true)),
      join_(make_event(false)) {
  Kernel(kernels::gate()).load();
}

void Gate::close(const std::vector<cudaStream_t>& streams, bool all_streams, double usual_issue_us) {
  all_streams_ = all_streams;
  flags().open = 0;
  flags().timed_out = 0;
  flags().held = 0;
  void* flags_on_device = flags_.get();
  uint64_t timeout_ns = 2'000'000'000 + static_cast<uint64_t>(2e3 * usual_issue_us);
  std::array<void*, 2> arguments{static_cast<void*>(&flags_on_device), &timeout_ns};
  check(cudaLaunchKernel(kernels::gate(), 1, 1, arguments.data(), 0, streams[0]), "cudaLaunchKernel");
  check(cudaEventRecord(start_.get(), streams[0]), "cudaEventRecord");
  for (size_t i = 1; i < streams.size(); ++i)
    check(cudaStreamWaitEvent(streams[i], start_.get()), "cudaStreamWaitEvent");
  if (all_streams) call_driver("cuCtxWaitEvent", current_context(), start_.get());
}

// Spins until the gate kernel is running. The stream query ends the wait if the context has been lost.
double Gate::wait_until_held(cudaStream_t stream) const {
  constexpr double usual_us = 200;
  const Stopwatch waited;
  while (flags().held == 0) {
    if (waited.microseconds() > usual_us && cudaStreamQuery(stream) != cudaErrorNotReady) break;
  }
  return waited.microseconds();
}

// One event serves for every join, since a wait refers to the event as it was recorded at the time of the call.
void Gate::join(const std::vector<cudaStream_t>& streams) {
  for (size_t i = 1; i < streams.size(); ++i) {
    check(cudaEventRecord(join_.get(), streams[i]), "cudaEventRecord");
    check(cudaStreamWaitEvent(streams[0], join_.get()), "cudaStreamWaitEvent");
  }
  if (all_streams_) {
    call_driver("cuCtxRecordEvent", current_context(), join_.get());
    check(cudaStreamWaitEvent(streams[0], join_.get()), "cudaStreamWaitEvent");
  }
}

double Gate::open(const std::vector<cudaStream_t>& streams) {
  join(streams);
  check(cudaEventRecord(stop_.get(), streams[0]), "cudaEventRecord");
  const double waited_us = wait_until_held(streams[0]);
  flags().open = 1;
  return waited_us;
}

double Gate::elapsed(const std::string& stalled) const {
  require_held(stalled);
  return elapsed_us(start_.get(), stop_.get());
}

void Gate::require_held(const std::string& stalled) const {
  if (flags().timed_out == 0) return;
  if (!stalled.empty()) {
    throw GateTimedOut(
        "'" + stalled +
        "' waits for the GPU, as .item(), print(), nonzero() and blocking copies from or to the CPU do, or queues more "
        "work than CUDA holds. 'clock: gpu' holds the GPU until all work is queued; remove the wait, "
        "or use 'clock: wall'");
  }
  throw GateTimedOut(
      "'clock: gpu' couldn't queue the steps ahead of the device: a call blocked the host. The cause may be "
      "a full queue, a function that waits, a profiler or CUDA_LAUNCH_BLOCKING; use 'clock: wall'");
}

std::vector<double> short_event_intervals_us() {
  constexpr int intervals = 96;
  const OwnedEvent from = make_event(true);
  const OwnedEvent to = make_event(true);
  std::vector<double> readings_us;
  for (int i = 0; i < intervals; ++i) {
    double seconds = i * 0.11e-6;
    void* argument = &seconds;
    check(cudaEventRecord(from.get(), cudaStreamLegacy), "cudaEventRecord");
    check(cudaLaunchKernel(kernels::builtin("spin"), 1, 1, &argument, 0, cudaStreamLegacy), "cudaLaunchKernel");
    check(cudaEventRecord(to.get(), cudaStreamLegacy), "cudaEventRecord");
    synchronize();
    // A float holds whole nanoseconds only for short intervals.
    if (const double us = elapsed_us(from.get(), to.get()); us < 1000) readings_us.push_back(us);
  }
  return readings_us;
}

}  // namespace runner::cuda
