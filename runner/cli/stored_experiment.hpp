// Loads the experiment of a stored run from the text that the store keeps, for what the store's rows don't say.
#pragma once

#include "runner/experiment/load.hpp"
#include "runner/store/read.hpp"

namespace runner {

// Nothing is compiled, and errors aren't reported. The files that the text names may be gone, and the GPU's properties
// aren't stored, so values that need them are Unknown. Returns whether there was no such error.
bool load_stored_experiment(const StoredRun& run, Experiment& experiment);

// Fills in the axes and the replicates of a run from before the store kept them.
void restore_axes(StoredRun& run);

}  // namespace runner
