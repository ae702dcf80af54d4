// A control run tests a finding: it measures a point with and without the finding's remedy.
#pragma once

#include "runner/worker/worker.hpp"

namespace runner {

struct Control {
  std::optional<double> speedup;  // empty if the changed plan fails, or gives other results
  std::string outcome;            // in words

  [[nodiscard]] bool gains_nothing() const { return speedup && *speedup < 1.02; }
};

// Checks that the changed plan leaves the same values in every buffer that the plan writes, and then measures both in
// turns.
Control run_control(Plan plan, Plan changed, Worker& worker);

}  // namespace runner
