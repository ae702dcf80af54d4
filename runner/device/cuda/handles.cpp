#include "runner/device/cuda/handles.hpp"

#include <fmt/format.h>

#include "runner/device/device.hpp"

namespace runner::cuda {

void fail(cudaError_t error, const char* call) {
  const bool too_big = error == cudaErrorMemoryAllocation || error == cudaErrorLaunchOutOfResources ||
                       error == cudaErrorCooperativeLaunchTooLarge || error == cudaErrorNoKernelImageForDevice;
  // An error that is still there after a synchronize is sticky: the context is lost.
  static_cast<void>(cudaGetLastError());
  const cudaError_t lasting = cudaDeviceSynchronize();
  Status status = too_big ? Status::skipped : Status::failed;
  if (lasting != cudaSuccess) status = Status::crashed;
  throw PointError(status, fmt::format("{} ({}, from {})", cudaGetErrorString(error), cudaGetErrorName(error), call));
}

OwnedStream make_stream(bool non_blocking, int priority) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, non_blocking ? cudaStreamNonBlocking : cudaStreamDefault, priority),
        "cudaStreamCreateWithPriority");
  return OwnedStream(stream);
}

OwnedEvent make_event(bool timing, bool blocking) {
  cudaEvent_t event = nullptr;
  const unsigned flags = (timing ? 0U : cudaEventDisableTiming) | (blocking ? cudaEventBlockingSync : 0U);
  check(cudaEventCreateWithFlags(&event, flags), "cudaEventCreateWithFlags");
  return OwnedEvent(event);
}

OwnedMemory make_device_memory(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  return {memory, [](void* owned) { Destroyer<cudaFree>()(owned); }};
}

OwnedMemory make_pinned_memory(size_t bytes, unsigned flags) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, bytes, flags), "cudaHostAlloc");
  return {memory, [](void* owned) { Destroyer<cudaFreeHost>()(owned); }};
}

void prefetch(const void* start, size_t bytes, bool to_device, int device, cudaStream_t stream) {
  cudaMemLocation location{};
  location.type = to_device ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost;
  location.id = to_device ? device : 0;
#if CUDART_VERSION >= 13000
  check(cudaMemPrefetchAsync(start, bytes, location, 0, stream), "cudaMemPrefetchAsync");
#else
  check(cudaMemPrefetchAsync_v2(start, bytes, location, 0, stream), "cudaMemPrefetchAsync");
#endif
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "cudaGetDevice");
  return device;
}

double elapsed_us(cudaEvent_t from, cudaEvent_t to) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, from, to), "cudaEventElapsedTime");
  // Events count whole nanoseconds, so any further digits are rounding noise from the float.
  return std::round(static_cast<double>(milliseconds) * 1e6) / 1e3;
}

void* driver_entry(const char* name) {
  void* entry = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &entry, 12050, cudaEnableLegacyStream), "cudaGetDriverEntryPoint");
  if (entry == nullptr) throw PointError(Status::failed, fmt::format("the driver has no {}; it is too old", name));
  return entry;
}

void* current_context() {
  static void* const get_current = driver_entry("cuCtxGetCurrent");
  void* context = nullptr;
  call_driver(get_current, "cuCtxGetCurrent", &context);
  return context;
}

void load_kernel(const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
}

}  // namespace runner::cuda
