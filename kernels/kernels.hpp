// Handles of the device code, for cudaLaunchKernel.
#pragma once

#include <cstdint>
#include <string_view>

namespace kernels {

// The kernel that experiments know by this name, or null.
const void* builtin(std::string_view name);

// The fat binary that holds them, from which a copy can be loaded that no launch has used yet.
const void* builtin_image();

// Of the built-in kernels' source, and what compiled it.
const char* builtin_hash();
const char* builtin_compiler();

// The built-in host function. Its arguments are laid out as a kernel's. Returns 0.
int64_t add_cpu(void** arguments);

// fill(void* out, uint64_t first, uint64_t count, uint64_t total, FillPattern pattern) writes the elements
// [first, first + count) of a buffer of `total`. Any grid will do.
const void* fill();

// evict(const uint4* clean, uint4* dirty, uint64_t count, uint32_t share) touches `count` elements, to push all else
// out of the L2 cache. It writes `share` in 65,536 of them, in `dirty`, and reads the others, in `clean`.
const void* evict();

// count_changes(const char* data, const char* reference, char byte, uint64_t bytes, unsigned long long* total) adds
// up the bytes of the 32-byte sectors in which `data` differs from `reference`, or from `byte` if that is null.
const void* count_changes();

struct GateFlags {
  int open;
  int timed_out;
  int held;
};

// gate(volatile GateFlags* flags, uint64_t timeout_ns), for one thread, sets `held`, and holds its stream until the
// host sets `open`.
const void* gate();

}  // namespace kernels
