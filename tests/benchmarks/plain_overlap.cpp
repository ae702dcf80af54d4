// The calls of experiments/overlap_sweep.yaml, written out by hand. It shares only the kernel with the runner.
// Prints size,hops,memory,case,median_us for each point.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <cuda_runtime_api.h>

#include "kernels/kernels.hpp"
#include "tests/benchmarks/plain.hpp"

namespace {

constexpr int threads = 100'000;
constexpr size_t largest = 200'000'000;

// Sattolo's shuffle, which gives one cycle.
void* random_cycle() {
  std::vector<unsigned> next(threads);
  std::iota(next.begin(), next.end(), 0);
  std::mt19937 random(std::random_device{}());
  for (size_t i = next.size() - 1; i > 0; --i) std::swap(next[i], next[random() % i]);
  void* memory = on_device(threads * sizeof(unsigned));
  check(cudaMemcpy(memory, next.data(), threads * sizeof(unsigned), cudaMemcpyHostToDevice));
  return memory;
}

class Sweep {
 public:
  Sweep() {
    check(cudaStreamCreate(&compute_));
    check(cudaStreamCreate(&transfer_));
    for (cudaEvent_t& event : spinning_) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    for (cudaEvent_t& event : blocking_)
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync));
  }

  void measure(size_t size, int hops, const char* memory, void* target) {
    const auto kernel = [&] {
      int n = threads;
      std::array<void*, 4> arguments{static_cast<void*>(&next_), static_cast<void*>(&out_), &n, &hops};
      check(cudaLaunchKernel(chase_, (threads + 255) / 256, 256, arguments.data(), 0, compute_));
    };
    const auto copy = [&](cudaStream_t stream) {
      check(cudaMemcpyAsync(target, source_, size, cudaMemcpyDeviceToHost, stream));
    };
    const auto wait_for_streams = [&] {
      check(cudaStreamSynchronize(transfer_));
      check(cudaStreamSynchronize(compute_));
    };
    const auto with_events = [&](const std::array<cudaEvent_t, 2>& events) {
      copy(transfer_);
      check(cudaEventRecord(events[0], transfer_));
      kernel();
      check(cudaEventRecord(events[1], compute_));
      for (cudaEvent_t event : events) check(cudaEventSynchronize(event));
    };
    const auto report = [&](const char* name, const std::function<void()>& steps) {
      std::printf("%zu,%d,%s,%s,%.3f\n", size, hops, memory, name, median_us(steps));
    };
    report("kernel_alone", kernel);
    report("copy_alone", [&] { copy(transfer_); });
    report("one_stream", [&] {
      copy(compute_);
      kernel();
    });
    report("device_sync", [&] {
      copy(transfer_);
      kernel();
      check(cudaDeviceSynchronize());
    });
    report("stream_sync", [&] {
      copy(transfer_);
      kernel();
      wait_for_streams();
    });
    report("event_sync", [&] { with_events(spinning_); });
    report("blocking_event", [&] { with_events(blocking_); });
    report("kernel_first", [&] {
      kernel();
      copy(transfer_);
      wait_for_streams();
    });
  }

 private:
  const void* chase_ = kernels::builtin("chase");
  void* next_ = random_cycle();
  void* out_ = on_device(threads * sizeof(unsigned));
  void* source_ = on_device(largest);
  cudaStream_t compute_ = nullptr;
  cudaStream_t transfer_ = nullptr;
  std::array<cudaEvent_t, 2> spinning_{};
  std::array<cudaEvent_t, 2> blocking_{};
};

}  // namespace

int main() {
  Sweep sweep;
  void* pinned = nullptr;
  check(cudaHostAlloc(&pinned, largest, cudaHostAllocPortable));
  std::vector<char> pageable(largest);
  for (const size_t size : {largest / 4, largest}) {
    for (const int hops : {2'000, 20'000}) {
      sweep.measure(size, hops, "pinned", pinned);
      sweep.measure(size, hops, "pageable", pageable.data());
    }
  }
}
