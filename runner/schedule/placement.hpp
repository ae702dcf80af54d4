// Places steps in time, under an order and the device's room. Of those that are ready, the first issued starts first.
#pragma once

#include <vector>

#include "runner/schedule/order.hpp"

namespace runner {

enum class Engine : uint8_t { none, compute, upload, download };

struct Cost {
  double issue_us = 0;     // the host's time in the call
  double latency_us = 0;   // from the call until the device can start
  double duration_us = 0;  // when nothing else runs
  Engine engine = Engine::none;
  double share = 1;         // of the engine's room
  bool holds_host = false;  // the call returns after the work
  double return_us = 0;     // and this much later
  // The part of the SMs' throughput, or of the bus in both directions, that it uses when alone. Work that runs together
  // slows down as these add up.
  double load = 0;
  // It can't start until this step has, being behind it in a hardware queue.
  std::optional<size_t> behind = std::nullopt;
};

struct Placement {
  double start_us = 0;
  double end_us = 0;
  double returned_us = 0;
};

// One cost for each step. Time starts at the first call.
std::vector<Placement> place(const Edges& waits_for, const std::vector<Cost>& costs, int64_t copy_engines);

}  // namespace runner
