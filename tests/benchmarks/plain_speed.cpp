// The calls of speed/twelve_points.yaml or, given any argument, of speed/many_calls.yaml, written out by hand. It
// shares only the kernels with the runner. Prints each point's median in microseconds.
#include <array>

#include "kernels/fill_pattern.hpp"
#include "kernels/kernels.hpp"
#include "tests/benchmarks/plain.hpp"

namespace {

constexpr int largest = 1 << 26;

template <class Last>
void launch(const void* kernel, float* x, float* y, int n, Last last, int block, cudaStream_t stream) {
  std::array<void*, 4> arguments{static_cast<void*>(&x), static_cast<void*>(&y), &n, &last};
  check(cudaLaunchKernel(kernel, (n + block - 1) / block, block, arguments.data(), 0, stream));
}

// Zeros can run faster than real data.
void fill_at_random(float* x) {
  kernels::FillPattern pattern{.kind = kernels::FillPattern::Kind::random,
                               .format = kernels::FillPattern::Format::f32,
                               .element_bytes = sizeof(float),
                               .real_high = 1,
                               .real_most = std::nextafter(1.0F, 0.0F)};
  uint64_t first = 0;
  uint64_t count = largest;
  std::array<void*, 5> arguments{static_cast<void*>(&x), &first, &count, &count, &pattern};
  check(cudaLaunchKernel(kernels::fill(), 1024, 256, arguments.data(), 0, nullptr));
}

void twelve_points(float* x, float* y) {
  int l2_bytes = 0;
  check(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
  void* flush = on_device(l2_bytes);
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, sizeof(kernels::GateFlags), cudaHostAllocMapped));
  volatile auto* gate = static_cast<kernels::GateFlags*>(memory);
  uint64_t timeout_ns = 2'000'000'000;
  std::array<void*, 2> gate_arguments{static_cast<void*>(&memory), &timeout_ns};
  std::array<cudaEvent_t, 2> events{};
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event));
  const void* scale = kernels::builtin("scale");

  for (const int n : {1 << 16, 1 << 20, 1 << 24, largest}) {
    for (const int block : {64, 256, 1024}) {
      launch(scale, x, y, n, 0.5F, block, nullptr);
      std::vector<double> times(100);
      for (double& time_us : times) {
        check(cudaMemsetAsync(flush, 0, l2_bytes));
        check(cudaDeviceSynchronize());
        gate->open = 0;
        check(cudaLaunchKernel(kernels::gate(), 1, 1, gate_arguments.data(), 0, nullptr));
        check(cudaEventRecord(events[0]));
        launch(scale, x, y, n, 0.5F, block, nullptr);
        check(cudaEventRecord(events[1]));
        gate->open = 1;
        check(cudaDeviceSynchronize());
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
        time_us = milliseconds * 1e3;
      }
      std::printf("%.3f\n", median_of(times));
    }
  }
}

void many_calls(float* x, float* y) {
  constexpr int chunk = largest / 32;
  std::array<float*, 2> host{};
  for (float*& buffer : host) check(cudaHostAlloc(reinterpret_cast<void**>(&buffer), largest * sizeof(float), 0));
  check(cudaMemcpy(host[0], x, largest * sizeof(float), cudaMemcpyDeviceToHost));
  std::array<cudaStream_t, 32> streams{};
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  const void* scale = kernels::builtin("scale");
  const void* iterate = kernels::builtin("iterate");

  const double chunks_us = median_us([&] {
    size_t at = 0;
    for (cudaStream_t stream : streams) {
      check(cudaMemcpyAsync(x + at, host[0] + at, chunk * sizeof(float), cudaMemcpyHostToDevice, stream));
      launch(iterate, x + at, y + at, chunk, 1000, 256, stream);
      check(cudaMemcpyAsync(host[1] + at, y + at, chunk * sizeof(float), cudaMemcpyDeviceToHost, stream));
      at += chunk;
    }
  });
  // Every launch in the default stream has to look at each other stream, and the runner has none at that point.
  for (cudaStream_t stream : streams) check(cudaStreamDestroy(stream));
  const double launches_us = median_us([&] {
    for (int i = 0; i < 8000; ++i) launch(scale, x, y, 126 * 256, 0.5F, 256, nullptr);
  });
  std::printf("%.3f\n%.3f\n", launches_us, chunks_us);
}

}  // namespace

int main(int argc, char** /*argv*/) {
  auto* x = static_cast<float*>(on_device(largest * sizeof(float)));
  auto* y = static_cast<float*>(on_device(largest * sizeof(float)));
  fill_at_random(x);
  (argc > 1 ? many_calls : twelve_points)(x, y);
}
