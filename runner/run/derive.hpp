// The last stage of a run: computes the results that may depend on several points.
#pragma once

#include "runner/run/recorder.hpp"

namespace runner {

// Computes and stores the speed-ups, the file's metrics and the outcomes of its expectations. A metric that can't be
// computed is left out, with a warning if the cause is an error.
void derive(const Sweep& sweep, const std::vector<Outcome>& outcomes, bool predicted, RunWriter& writer,
            Diagnostics& diagnostics);

}  // namespace runner
