// Fills buffers and flushes the L2 cache between passes.
#pragma once

#include <map>
#include <string>

#include "runner/device/cuda/handles.hpp"
#include "runner/device/device_info.hpp"

namespace runner::cuda {

// Owns the scratch device memory that both jobs need.
class Scratch {
 public:
  explicit Scratch(const DeviceInfo& device);

  // Computes the plan's `each` and `file` fills on the host, reusing those that the last plan had too. Throws
  // PointError.
  void load_contents(const Plan& plan);

  // Both push the user's data out of the L2 cache. overwrite_cache() leaves every line dirty, and evict_cache() the
  // fraction `dirty_share`.
  void overwrite_cache(cudaStream_t stream);
  void evict_cache(double dirty_share, cudaStream_t stream);
  // Gives a buffer its initial contents. The work is queued in the legacy default stream.
  void fill(const Buffer& buffer, void* pointer);

 private:
  void fill_on_device(const Buffer& buffer, void* pointer) const;
  void fill_on_host(const Buffer& buffer, void* pointer) const;
  void launch_fill(const Buffer& buffer, void* out, uint64_t first, uint64_t count) const;

  size_t bytes_;
  unsigned blocks_;
  OwnedMemory memory_, only_read_;  // each as large as the cache
  std::map<std::string, std::string> contents_;
};

}  // namespace runner::cuda
