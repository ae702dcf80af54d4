// The runner's own device code. Each kernel is given as an untyped handle for cudaLaunchKernel, so that the host code
// that launches it needn't be compiled by nvcc.
#pragma once

#include <cstdint>
#include <string_view>

namespace kernels {

// The built-in kernel that experiments launch by this name, or null.
const void* builtin(std::string_view name);

// The fat binary with the built-in kernels. Loading it again gives copies that have never been launched, for timing a
// first launch.
const void* builtin_image();

// A hash of the built-in kernels' source, and the compiler that built them.
const char* builtin_hash();
const char* builtin_compiler();

// The built-in host function. It takes an array of pointers to its arguments, as a kernel launch does, and returns 0.
int64_t add_cpu(void** arguments);

// fill(void* out, uint64_t first, uint64_t count, uint64_t total, FillPattern pattern) writes elements [first, first +
// count) of a buffer of `total` elements to `out`. It works with any grid.
const void* fill();

// evict(const uint4* clean, uint4* dirty, uint64_t count, uint32_t share) touches `count` elements, to push everything
// else out of the L2 cache. It writes the fraction share / 65,536 of them, in `dirty`, and reads the rest, in `clean`.
const void* evict();

// count_changes(const char* data, const char* reference, char byte, uint64_t bytes, unsigned long long* total) adds to
// `total` the size of each 32-byte sector in which `data` differs from `reference`, or from `byte` if `reference` is
// null.
const void* count_changes();

// The flags in mapped host memory through which the host and the gate kernel signal each other.
struct GateFlags {
  int open;
  int timed_out;
  int held;
};

// gate(volatile GateFlags* flags, uint64_t timeout_ns) is launched with one thread. It sets `held`, and spins until the
// host sets `open`. If that takes too long, it sets `timed_out` and returns.
const void* gate();

}  // namespace kernels
