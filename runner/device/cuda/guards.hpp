// Catches writes just outside a buffer. The memory pool leaves a guard zone on both sides of each buffer. Each buffer's
// zones are filled with a different byte, so that copying one zone into another is caught too.
#pragma once

#include "runner/device/cuda/changes.hpp"
#include "runner/plan/plan.hpp"

namespace runner::cuda {

// The guard zones of one plan's buffers.
class Guards {
 public:
  // The bytes to fill the zones with, named for the floats that they form. A stray write shows only if it changes the
  // value. In-place code such as a ReLU or a small addition may leave one pattern unchanged, but hardly both.
  enum class Pattern : uint8_t { small_negative = 0xBB, large_positive = 0x7B };

  // Fills the zones with the first pattern. A plan without the user's code gets no guards, since the bounds of all
  // other steps are checked during planning. Nor does a plan that runs `once`.
  Guards(const Plan& plan, const std::vector<void*>& buffers);

  void fill(Pattern pattern);
  // Throws PointError with the status `wrong` if a zone has changed.
  void check_intact(ChangeCounter& counter) const;

 private:
  const Plan& plan_;
  std::vector<Comparison> guards_;  // two for each guarded buffer: before it and after it
  std::vector<size_t> guarded_;     // those buffers' indices in the plan
};

}  // namespace runner::cuda
