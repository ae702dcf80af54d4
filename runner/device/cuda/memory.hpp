#pragma once

#include <vector>

#include "runner/device/cuda/handles.hpp"
#include "runner/device/device_info.hpp"

namespace runner::cuda {

// Keeps allocations from point to point, since pinning memory takes far longer than copying it.
class MemoryPool {
 public:
  // One pointer for each of the plan's buffers, valid until the next call. Throws PointError.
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

// Device memory of the runner's own, as large as the L2 cache.
class Scratch {
 public:
  explicit Scratch(const DeviceInfo& device);

  // These queue their work in the legacy stream.
  void overwrite_cache();
  void fill(const Buffer& buffer, void* pointer);

 private:
  void launch_fill(const Buffer& buffer, void* out, uint64_t first, uint64_t count) const;

  size_t bytes_;
  unsigned blocks_;
  OwnedMemory memory_;
};

}  // namespace runner::cuda
