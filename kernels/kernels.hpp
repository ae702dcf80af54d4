// Handles of the device code, for cudaLaunchKernel.
#pragma once

#include <string_view>

namespace kernels {

// The kernel that experiments know by this name, or null.
const void* builtin(std::string_view name);

// Of the built-in kernels' source, and what compiled it.
const char* builtin_hash();
const char* builtin_compiler();

// The built-in host function. Its arguments are laid out as a kernel's.
void add_cpu(void** arguments);

// fill(void* out, uint64_t first, uint64_t count, uint64_t total, FillPattern pattern) writes the elements
// [first, first + count) of a buffer of `total`. Any grid will do.
const void* fill();

struct GateFlags {
  int open;
  int timed_out;
  int held;
};

// gate(volatile GateFlags* flags, uint64_t timeout_ns), for one thread, sets `held`, and holds its stream until the
// host sets `open`.
const void* gate();

}  // namespace kernels
