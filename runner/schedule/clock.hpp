// Which of the timed steps a point's clock covers. `wall` and `gpu` cover all; a `mark` or an `elapsed` covers only
// some.
#pragma once

#include "runner/plan/plan.hpp"

namespace runner {

struct ClockSpan {
  std::vector<bool> covers;  // for each step: it is issued after the clock starts, and is sure to be done when it stops
  std::optional<size_t> last;  // the step that stops it: the `mark`, or the record of the event `to`
};

// It covers nothing if the steps are too many to tell.
ClockSpan span_of_clock(const Plan& plan);

// The `bytes` and `flops` of the steps that the clock covers.
struct DeclaredWork {
  double bytes = 0;
  double flops = 0;
};
DeclaredWork work_inside_clock(const Plan& plan);

}  // namespace runner
