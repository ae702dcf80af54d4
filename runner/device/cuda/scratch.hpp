#pragma once

#include <map>
#include <string>

#include "runner/device/cuda/handles.hpp"
#include "runner/device/device_info.hpp"

namespace runner::cuda {

// Fills buffers and empties the cache, through device memory of the runner's own.
class Scratch {
 public:
  explicit Scratch(const DeviceInfo& device);

  // Works out the fills that come from the host, unless the last plan had them too. Throws PointError.
  void load_contents(const Plan& plan);

  // Both leave nothing of the user's in the L2 cache. The first leaves all of it dirty, and the second a share.
  void overwrite_cache(cudaStream_t stream);
  void evict_cache(double dirty_share, cudaStream_t stream);
  // It queues its work in the legacy stream.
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
