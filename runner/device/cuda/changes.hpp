// Counts how many bytes of some memory ranges have changed, for guard zones and for saved state. It uses a kernel for
// all memory that the device can reach.
#pragma once

#include <span>
#include <vector>

#include "runner/device/cuda/handles.hpp"

namespace runner::cuda {

// A range of memory, and what it should still be equal to.
struct Comparison {
  const void* data = nullptr;
  size_t bytes = 0;
  bool on_host = false;             // the device can't reach the data and the reference
  const void* reference = nullptr;  // if null, every byte of the data is compared with `byte`
  char byte = 0;
};

class ChangeCounter {
 public:
  explicit ChangeCounter(int64_t sms) : most_blocks_(static_cast<size_t>(sms) * 8) {}

  // For each comparison, the total size of the 32-byte sectors that differ. The device must be idle.
  std::vector<int64_t> count(std::span<const Comparison> comparisons);

 private:
  size_t most_blocks_;
  size_t room_ = 0;
  OwnedMemory totals_{nullptr, nullptr};
};

}  // namespace runner::cuda
