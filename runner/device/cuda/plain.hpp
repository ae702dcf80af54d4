// Times plain copies and empty launches, on buffers of its own.
#pragma once

#include <optional>
#include <vector>

#include "runner/device/cuda/handles.hpp"
#include "runner/device/device.hpp"

namespace runner::cuda {

class PlainTimer {
 public:
  // As Device::time_us. Throws PointError.
  std::optional<double> time_us(const PlainOperation& operation);

 private:
  void* host_buffer(bool pinned);

  // Each is allocated when it is first needed.
  std::optional<OwnedMemory> device_, pinned_;
  std::vector<char> pageable_;
};

}  // namespace runner::cuda
