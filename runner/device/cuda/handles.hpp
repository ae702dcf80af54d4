// Error checking for CUDA calls, and move-only owners of streams, events, graphs and memory.
#pragma once

#include <memory>
#include <type_traits>

#include <cuda_runtime_api.h>

namespace runner::cuda {

// Throws PointError for a CUDA error. The status is `crashed` if the context is lost, `skipped` if the GPU lacks the
// resources or the code, and otherwise `failed`.
[[noreturn]] void fail(cudaError_t error, const char* call);

inline void check(cudaError_t error, const char* call) {
  if (error != cudaSuccess) [[unlikely]] {
    fail(error, call);
  }
}

// A deleter that ignores errors, since teardown can't throw. It fails only if the context is lost, which the next
// checked call reports.
template <auto destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle handle) const noexcept {
    static_cast<void>(destroy(handle));
  }
};

using OwnedStream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, Destroyer<cudaStreamDestroy>>;
using OwnedEvent = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Destroyer<cudaEventDestroy>>;
using OwnedGraph = std::unique_ptr<std::remove_pointer_t<cudaGraphExec_t>, Destroyer<cudaGraphExecDestroy>>;
using OwnedLibrary = std::unique_ptr<std::remove_pointer_t<cudaLibrary_t>, Destroyer<cudaLibraryUnload>>;
using OwnedMemory = std::unique_ptr<void, void (*)(void*)>;

OwnedStream make_stream(bool non_blocking, int priority);
OwnedEvent make_event(bool timing, bool blocking = false);
OwnedMemory make_device_memory(size_t bytes);
OwnedMemory make_pinned_memory(size_t bytes, unsigned flags);

void prefetch(const void* start, size_t bytes, bool to_device, int device, cudaStream_t stream);
int current_device();

double elapsed_us(cudaEvent_t from, cudaEvent_t to);
inline void synchronize() { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

// Looks up a driver API function that has no runtime equivalent, with the signature that it had in CUDA 12.5.
void* driver_entry(const char* name);
// Calls a function from driver_entry(), and checks its result.
template <class... Arguments>
void call_driver(void* entry, const char* name, Arguments... arguments) {
  // The driver's error codes have the same numbers as the runtime's.
  check(reinterpret_cast<cudaError_t (*)(Arguments...)>(entry)(arguments...), name);
}
// The driver's handle of the current context.
void* current_context();

// Loads a kernel now. CUDA would otherwise load it at its first launch, which waits for the device and so would
// deadlock behind the gate.
void load_kernel(const void* kernel);

}  // namespace runner::cuda
