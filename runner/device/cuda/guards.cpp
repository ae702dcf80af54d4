#include "runner/device/cuda/guards.hpp"

#include <cstring>

#include <fmt/format.h>

#include "runner/device/cuda/memory.hpp"
#include "runner/device/device.hpp"

namespace runner::cuda {
namespace {

// The offsets of the first and the last changed byte.
std::pair<int64_t, int64_t> changed_bytes(const Comparison& guard) {
  std::string bytes(guard.bytes, '\0');
  check(cudaMemcpy(bytes.data(), guard.data, bytes.size(), cudaMemcpyDefault), "cudaMemcpy");
  return {bytes.find_first_not_of(guard.byte), bytes.find_last_not_of(guard.byte)};
}

PointError overrun(const Buffer& buffer, const Comparison& guard, bool is_before) {
  const int64_t size = traits_of(buffer.type).size;
  const int64_t start = is_before ? -static_cast<int64_t>(guard_bytes) / size : buffer.count();
  const auto [first, last] = changed_bytes(guard);
  std::string elements = fmt::format("{}[{}]", buffer.name, start + first / size);
  if (last / size != first / size) elements += fmt::format(" to {}[{}]", buffer.name, start + last / size);
  return {Status::wrong, fmt::format("it writes {} of '{}': {}, and the buffer has {}",
                                     is_before ? "before the start" : "past the end", buffer.name, elements,
                                     counted(buffer.count(), size == 1 ? "byte" : "element"))};
}

}  // namespace

Guards::Guards(const Plan& plan, const std::vector<void*>& buffers) : plan_(plan) {
  for (size_t i = 0; i < buffers.size() && !plan.code.empty() && !plan.method.once; ++i) {
    const Buffer& buffer = plan.buffers[i];
    if (buffer.transient) continue;
    auto* start = static_cast<char*>(device_view(buffer, buffers[i]));
    for (char* guard : {start - guard_bytes, start + buffer.bytes})
      guards_.push_back({guard, guard_bytes, buffer.memory == Memory::pageable});
    guarded_.push_back(i);
  }
  fill(Pattern::small_negative);
}

void Guards::fill(Pattern pattern) {
  for (size_t i = 0; i < guards_.size(); ++i) {
    Comparison& guard = guards_[i];
    guard.byte = static_cast<char>(static_cast<size_t>(pattern) - i / 2 % 24);
    void* start = const_cast<void*>(guard.data);
    if (guard.on_host) std::memset(start, guard.byte, guard_bytes);
    if (!guard.on_host) check(cudaMemsetAsync(start, guard.byte, guard_bytes, cudaStreamLegacy), "cudaMemsetAsync");
  }
  if (!guards_.empty()) synchronize();
}

void Guards::check_intact(ChangeCounter& counter) const {
  const std::vector<int64_t> changed = counter.count(guards_);
  for (size_t i = 0; i < changed.size(); ++i) {
    if (changed[i] > 0) throw overrun(plan_.buffers[guarded_[i / 2]], guards_[i], i % 2 == 0);
  }
}

}  // namespace runner::cuda
