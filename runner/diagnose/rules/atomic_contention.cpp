// Many threads make atomic operations on few addresses, so they take turns.
#include <fmt/format.h>

#include "runner/diagnose/inside.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::atomic_contention {
namespace {

Advice advise(const KernelInside& kernel, const Activity& line) {
  if (line.contended_wavefronts > line.global_atomics) {
    return {fmt::format("makes atomics on few addresses in shared memory, which lose {} turns to each other.",
                        format_count(line.contended_wavefronts)),
            "Add up within each thread and warp first, with __shfl_down_sync or cub::WarpReduce, or keep more "
            "copies of the counters."};
  }
  return {
      fmt::format(
          "makes atomics on few addresses in global memory. The kernel's warps make {} of them, which take turns.",
          format_count(kernel.profile.whole.global_atomics)),
      "Add up within each block first, in registers and shared memory or with cub::BlockReduce, and make one atomic "
      "for each block and address.",
      "Add up with tl.sum first, and give each program more of the data, so that there are fewer atomics."};
}

void examine_counts(const Inside& inside, Findings& findings) {
  inside.report(Mistake::atomic_contention, findings, advise);
}

}  // namespace

const Rule rule{.examine_counts = examine_counts};

}  // namespace runner::rules::atomic_contention
