// Changes to stored history.
#pragma once

#include <optional>

#include "runner/store/store.hpp"
#include "runner/support/text.hpp"

namespace runner {

struct Pruned {
  int64_t runs = 0;
  int64_t samples = 0;
  int64_t operations = 0;
};

// Drops the samples and operations of the runs that started longer ago.
Pruned prune(Store& store, double days);

struct Acceptance {
  std::string experiment;
  std::optional<int64_t> run_id;  // if none, the latest measured one
  Words params;                   // JSON objects; a point must have all the values of one. None means every point.
  std::string reason;
};

struct Accepted {
  int64_t run_id = 0;
  Words params;
};

// Throws UsageError if the run or the points aren't there.
Accepted accept(Store& store, const Acceptance& acceptance);

}  // namespace runner
