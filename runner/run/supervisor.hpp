// Conducts one run: measures and traces each point through a worker, and stores the results as they come.
#pragma once

#include <exception>
#include <functional>

#include "runner/run/provenance.hpp"
#include "runner/store/store.hpp"
#include "runner/worker/worker.hpp"

namespace runner {

// Counts are of distinct plans.
struct Progress {
  size_t measured = 0;
  size_t total = 0;
  bool tracing = false;
  size_t measured_before = 0;  // by the run that is being resumed
};

struct Listener {
  std::function<void(const Progress&)> progress;
  std::function<void(const std::string&)> notice;
};

struct RunResult {
  int64_t run_id = 0;
  // Interrupted, DeviceUnavailable or InputChanged, if one ended the run early. What had finished is stored all the
  // same.
  std::exception_ptr cut_short;
};

// A run that is cut short must end within a second. So a large one leaves its speed-ups, metrics, expectations and
// table to --resume.
inline bool is_too_large_to_sum_up(const Sweep& sweep) { return sweep.points.size() > 5000; }

// Measures, traces and stores a sweep, or what is left of it after the run `unfinished`. A point that fails is
// recorded, and the rest go on. Throws StoreError.
RunResult run_sweep(const Sweep& sweep, const Invocation& invocation, Worker& worker, Store& store,
                    const Listener& listener, const std::optional<RunRecord>& unfinished);

}  // namespace runner
