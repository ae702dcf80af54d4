#pragma once

#include <vector>

#include "runner/device/cuda/handles.hpp"
#include "runner/device/device_info.hpp"

namespace runner::cuda {

// Just the calls that this kind of memory takes. Throws PointError.
OwnedMemory allocate(const Buffer& buffer);

// The address by which a kernel reaches memory, which for some host memory isn't the host's.
void* device_view(const Buffer& buffer, void* pointer);

// Empties the stream-ordered pool, and sets how much it keeps from then on.
void reset_stream_pool(uint64_t release_threshold);

// Throws PointError if the host is short of memory, which Linux would only show by killing a process.
void require_host_room(double bytes);

// The room that the pool leaves on each side of a buffer.
constexpr size_t guard_bytes = 64 << 10;

// Keeps allocations from point to point, since pinning memory takes far longer than copying it.
class MemoryPool {
 public:
  // One pointer for each of the plan's buffers, valid until the next call; null for a transient one. Throws PointError.
  // For a plan that runs `once`, each has a new allocation of just its size, so that other tools know its bounds.
  std::vector<void*> provide(const Plan& plan);

 private:
  struct Block {
    Memory memory;
    bool portable;
    size_t bytes;
    OwnedMemory pointer;
    bool taken = true;
  };

  std::vector<void*> assign(const Plan& plan);
  void* take(Buffer buffer, bool guarded);

  std::vector<Block> blocks_;
};

}  // namespace runner::cuda
