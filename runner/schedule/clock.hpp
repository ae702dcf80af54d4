// Which of the timed steps a point's clock covers. `wall` and `gpu` cover all; a `mark` or an `elapsed` covers only
// some.
#pragma once

#include "runner/plan/plan.hpp"

namespace runner {

struct ClockSpan {
  enum class Share : uint8_t {
    none,
    part,   // the clock waits for it, but it may begin before the clock does
    whole,  // it begins after the clock starts, and is done when the clock stops
  };

  std::vector<Share> shares;    // for each step
  std::optional<size_t> first;  // the step that starts it: the record of the event `from`
  std::optional<size_t> last;   // the step that stops it: the `mark`, or the record of the event `to`
  bool stops_after_all = true;  // it waits for all work that is issued before `last`
};

// Finds the steps that the point's clock covers. If the steps are too many to tell, it reports none. For an
// `elapsed` in a loop, they are those of the last turn.
ClockSpan span_of_clock(const Plan& plan);

// The `bytes` and `flops` of the steps that the clock covers. Zero if it covers only part of a step that has them, or
// if its turns differ in them.
struct DeclaredWork {
  double bytes = 0;
  double flops = 0;
};
DeclaredWork work_inside_clock(const Plan& plan);

}  // namespace runner
