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
  std::string_view aside = {};  // NOLINT(readability-redundant-member-init): "tracing" or "reading counters", meanwhile
  size_t measured_before = 0;   // by the run that is being resumed
  // What a search or a final is doing, in words. It takes the place of the counts.
  std::string stage = {};  // NOLINT(readability-redundant-member-init)
};

struct Listener {
  std::function<void(const Progress&)> progress;
  std::function<void(const std::string&)> notice;
};

struct RunResult {
  int64_t run_id = 0;
  // The exception that ended the run early, if any: an interrupt, a lost GPU, a changed input or a stuck search.
  // What had finished is stored all the same.
  std::exception_ptr cut_short;
};

// A run that is cut short must end within a second. So a large one leaves its speed-ups, metrics, expectations and
// table to --resume.
inline bool is_too_large_to_sum_up(const Sweep& sweep) {
  return sweep.points.size() > 5000 && !sweep.experiment->search;
}

// Measures, traces and stores a sweep, or what is left of it after the run `unfinished`. A point that fails is
// recorded, and the rest go on. A search adds its points to the sweep. Throws StoreError.
RunResult run_sweep(Sweep& sweep, const Invocation& invocation, Worker& worker, Store& store, const Listener& listener,
                    const std::optional<RunRecord>& unfinished);

}  // namespace runner
