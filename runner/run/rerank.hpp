// Ranks a stored run's points anew, for `runner best --over` and `--across`. Nothing is measured again.
#pragma once

#include "runner/store/read.hpp"
#include "runner/support/text.hpp"

namespace runner {

// Replaces the run's problems, and its points' objectives. `over` and `across` name parameters; without `over`, the
// file's own applies. The objective and the `if` are those of the file's `best`, or the time if it has none. Throws
// UsageError.
void rerank(StoredRun& run, const Words& over, const Words& across);

}  // namespace runner
