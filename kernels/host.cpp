// The parts of kernels.hpp that run on the host: the built-in function add_cpu, and the built-in kernels' identity.
#include <atomic>

#include "kernels/kernels.hpp"

namespace kernels {

const char* builtin_hash() { return KERNELS_HASH; }
const char* builtin_compiler() { return KERNELS_COMPILER; }

int64_t add_cpu(void** arguments) {
  const int* a = *static_cast<const int**>(arguments[0]);
  const int* b = *static_cast<const int**>(arguments[1]);
  int* c = *static_cast<int**>(arguments[2]);
  const int n = *static_cast<int*>(arguments[3]);
  const int rounds = *static_cast<int*>(arguments[4]);
  for (int round = 0; round < rounds; ++round) {
    // Unsigned, to wrap around as the GPU does.
    for (int i = 0; i < n; ++i) c[i] = static_cast<int>(static_cast<unsigned>(a[i]) + static_cast<unsigned>(b[i]));
    // Stops the optimiser from merging the rounds into one.
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  return 0;
}

}  // namespace kernels
