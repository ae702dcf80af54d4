#pragma once

#include "runner/worker/worker.hpp"

namespace runner {

struct Control {
  std::optional<double> speedup;  // nothing if the changed plan fails, or gives other results
  std::string outcome;            // in words
};

// Checks that the changed plan leaves the same in every buffer that the plan writes, and then measures both in turns.
Control run_control(Plan plan, Plan changed, Worker& worker);

}  // namespace runner
