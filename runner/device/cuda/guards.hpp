// Catches writes just outside a buffer. The pool leaves room on both sides of each; it is filled with a byte of that
// buffer's own, so that a copy of one guard into another shows too.
#pragma once

#include "runner/device/cuda/changes.hpp"
#include "runner/plan/plan.hpp"

namespace runner::cuda {

class Guards {
 public:
  // A write shows only if it changes the value. Code that works in place may leave one of these as it is, as a ReLU or
  // a small sum would, but hardly both. The names say what floats the bytes make.
  enum class Pattern : uint8_t { small_negative = 0xBB, large_positive = 0x7B };

  // Fills them with the first pattern, if the plan has code of the user's. The reach of all other steps is checked when
  // they are planned.
  Guards(const Plan& plan, const std::vector<void*>& buffers);

  void fill(Pattern pattern);
  // Throws PointError with the status `wrong`.
  void check_intact(ChangeCounter& counter) const;

 private:
  const Plan& plan_;
  std::vector<Comparison> guards_;  // before and after each guarded buffer
  std::vector<size_t> guarded_;
};

}  // namespace runner::cuda
