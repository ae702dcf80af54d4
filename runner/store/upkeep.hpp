// Changes to stored history, for `runner prune` and `runner accept`.
#pragma once

#include <optional>

#include "runner/store/store.hpp"
#include "runner/support/text.hpp"

namespace runner {

// How many runs were pruned, and how many rows that removed.
struct Pruned {
  int64_t runs = 0;
  int64_t samples = 0;
  int64_t operations = 0;
};

// Deletes the samples and traced operations of runs that started more than `days` ago. Their results stay.
Pruned prune(Store& store, double days);

// A request to take a run's results as the new normal, so that they no longer count as regressions.
struct Acceptance {
  std::string experiment;
  std::optional<int64_t> run_id;  // if empty, the latest run that was measured, not predicted
  Words params;                   // JSON objects; a point must match all the values in one; empty means every point
  std::string reason;
  std::string kind;  // of the alerts to accept; empty means every kind
};

// The run and the points that were accepted. No `params` means every point.
struct Accepted {
  int64_t run_id = 0;
  Words params;
};

// Records an acceptance. Throws UsageError if the run or the points don't exist.
Accepted accept(Store& store, const Acceptance& acceptance);

}  // namespace runner
