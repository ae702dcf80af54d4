#pragma once

#include "runner/run/recorder.hpp"

namespace runner {

// Writes what may depend on other points: speed-ups, the file's metrics and its expectations. A metric that can't be
// worked out is left out, with a warning if the cause is an error.
void derive(const Sweep& sweep, const std::vector<Outcome>& outcomes, bool predicted, RunWriter& writer,
            Diagnostics& diagnostics);

}  // namespace runner
