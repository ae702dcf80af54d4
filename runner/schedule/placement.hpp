// Simulates a pass: places steps in time, given their order, their durations and the device's engines. Among the steps
// that are ready, the one that was issued first starts first.
#pragma once

#include <vector>

#include "runner/schedule/order.hpp"

namespace runner {

enum class Engine : uint8_t { none, compute, upload, download };

// What one step takes of the host and of the device.
struct Cost {
  double issue_us = 0;     // the host's time in the call
  double latency_us = 0;   // from the call until the device can start
  double duration_us = 0;  // when nothing else runs
  Engine engine = Engine::none;
  double share = 1;          // of the engine's room
  bool blocks_host = false;  // the call returns after the work
  double return_us = 0;      // and this much later
  // The part of the SMs' throughput, or of the bus in both directions, that it uses when alone. Work that runs together
  // slows down as these add up.
  double load = 0;
  // It can't start until this step has, being behind it in a hardware queue.
  std::optional<size_t> behind = std::nullopt;
};

// When a step ran, and when its call returned.
struct Placement {
  double start_us = 0;
  double end_us = 0;
  double returned_us = 0;
};

// One cost for each step. Time starts at the first call.
std::vector<Placement> place(const Edges& waits_for, const std::vector<Cost>& costs, int64_t copy_engines);

// A time that no schedule of these steps can beat, whatever order they are issued in. It looks only at each cost's
// duration, engine and share. The edges must point backwards.
double least_time_us(const Edges& waits_for, const std::vector<Cost>& costs, int64_t copy_engines);

}  // namespace runner
