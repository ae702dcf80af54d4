// The runner's kernels for flushing the L2 cache and for comparing memory. They work with any grid.
#include "kernels/kernels.hpp"

namespace kernels {
namespace {

__device__ uint64_t first_index() { return static_cast<uint64_t>(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ uint64_t all_threads() { return static_cast<uint64_t>(gridDim.x) * blockDim.x; }

// The 4 KiB pieces to write are picked by golden-ratio hashing, which spreads any share evenly.
__global__ void evict_cache(const uint4* clean, uint4* dirty, uint64_t count, uint32_t share) {
  uint32_t seen = 0;
  for (uint64_t at = first_index(); at < count; at += all_threads()) {
    if (((at >> 8U) * 40503 & 0xFFFFU) < share) {
      dirty[at] = {static_cast<uint32_t>(at), 1, 2, 3};
    } else {
      const uint4 value = clean[at];
      seen |= value.x ^ value.y ^ value.z ^ value.w;
    }
  }
  // This keeps the compiler from dropping the loads. It does no harm if the condition is ever true.
  if (seen == 0x9E3779B9U) dirty->x = seen;
}

constexpr uint64_t sector_bytes = 32;

template <class Word>
__device__ bool differs(const char* data, const char* reference, Word pattern, uint64_t begin, uint64_t end) {
  bool found = false;
  for (uint64_t at = begin; at < end; at += sizeof(Word)) {
    const Word expected = reference != nullptr ? *reinterpret_cast<const Word*>(reference + at) : pattern;
    found |= *reinterpret_cast<const Word*>(data + at) != expected;
  }
  return found;
}

__global__ void count_changed_sectors(const char* data, const char* reference, char byte, uint64_t bytes,
                                      unsigned long long* total) {
  const bool aligned = (reinterpret_cast<uintptr_t>(data) | reinterpret_cast<uintptr_t>(reference)) % 8 == 0;
  const uint64_t pattern = static_cast<uint8_t>(byte) * 0x0101010101010101ULL;
  unsigned long long changed = 0;
  for (uint64_t at = first_index() * sector_bytes; at < bytes; at += all_threads() * sector_bytes) {
    const uint64_t end = at + sector_bytes < bytes ? at + sector_bytes : bytes;
    const bool by_words = aligned && end - at == sector_bytes;
    if (by_words ? differs(data, reference, pattern, at, end) : differs(data, reference, byte, at, end))
      changed += end - at;
  }
  for (int lanes = warpSize / 2; lanes > 0; lanes /= 2) changed += __shfl_down_sync(~0U, changed, lanes);
  if (threadIdx.x % warpSize == 0 && changed > 0) atomicAdd(total, changed);
}

}  // namespace

const void* evict() { return reinterpret_cast<const void*>(evict_cache); }
const void* count_changes() { return reinterpret_cast<const void*>(count_changed_sectors); }

}  // namespace kernels
