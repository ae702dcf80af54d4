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
void reset_stream_pool(int64_t release_threshold);

// Keeps allocations from point to point, since pinning memory takes far longer than copying it.
class MemoryPool {
 public:
  // One pointer for each of the plan's buffers, valid until the next call; null for a transient one. Throws PointError.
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
  void* take(const Buffer& buffer);

  std::vector<Block> blocks_;
};

}  // namespace runner::cuda
