#include "runner/device/cuda/changes.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/kernels.hpp"

namespace runner::cuda {
namespace {

constexpr size_t sector_bytes = 32;

int64_t count_on_host(const Comparison& comparison) {
  std::array<char, sector_bytes> pattern{};
  pattern.fill(comparison.byte);
  const auto* data = static_cast<const char*>(comparison.data);
  const auto* reference = static_cast<const char*>(comparison.reference);
  size_t changed = 0;
  for (size_t at = 0; at < comparison.bytes; at += sector_bytes) {
    const size_t size = std::min(sector_bytes, comparison.bytes - at);
    if (std::memcmp(data + at, reference != nullptr ? reference + at : pattern.data(), size) != 0) changed += size;
  }
  return static_cast<int64_t>(changed);
}

}  // namespace

std::vector<int64_t> ChangeCounter::count(std::span<const Comparison> comparisons) {
  constexpr unsigned threads = 256;
  std::vector<int64_t> counts(comparisons.size());
  if (counts.empty()) return counts;
  const size_t bytes = counts.size() * sizeof(int64_t);
  if (room_ < bytes) {
    totals_ = make_device_memory(2 * bytes);
    room_ = 2 * bytes;
  }
  check(cudaMemsetAsync(totals_.get(), 0, bytes, cudaStreamLegacy), "cudaMemsetAsync");
  for (size_t i = 0; i < counts.size(); ++i) {
    Comparison next = comparisons[i];
    if (next.on_host) continue;
    int64_t* total = static_cast<int64_t*>(totals_.get()) + i;
    std::array<void*, 5> arguments{static_cast<void*>(&next.data), static_cast<void*>(&next.reference), &next.byte,
                                   &next.bytes, static_cast<void*>(&total)};
    const auto blocks = static_cast<unsigned>(std::min(next.bytes / sector_bytes / threads + 1, most_blocks_));
    check(cudaLaunchKernel(kernels::count_changes(), blocks, threads, arguments.data(), 0, cudaStreamLegacy),
          "cudaLaunchKernel");
  }
  check(cudaMemcpy(counts.data(), totals_.get(), bytes, cudaMemcpyDeviceToHost), "cudaMemcpy");
  for (size_t i = 0; i < counts.size(); ++i) {
    if (comparisons[i].on_host) counts[i] = count_on_host(comparisons[i]);
  }
  return counts;
}

}  // namespace runner::cuda
