// Places a plan's timed steps in time, under CUDA's ordering rules and the device's room. Steps get their places in
// the order of issue, each the earliest that is free.
#pragma once

#include <vector>

#include "runner/plan/plan.hpp"

namespace runner {

enum class Engine : uint8_t { none, compute, upload, download };

struct Cost {
  double issue_us = 0;    // the host's time in the call
  double latency_us = 0;  // from the call until the device can start
  double duration_us = 0;
  Engine engine = Engine::none;
  double share = 1;         // of the engine
  bool holds_host = false;  // the call returns after the work
  double return_us = 0;     // and this much later
};

struct Placement {
  double start_us = 0;
  double end_us = 0;
  double returned_us = 0;
};

// One cost for each step. Time starts at the first call.
std::vector<Placement> place(const Plan& plan, const Operations& steps, const std::vector<Cost>& costs,
                             int64_t copy_engines);

}  // namespace runner
