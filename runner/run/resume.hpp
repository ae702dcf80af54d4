// Finds the stored runs that --resume continues, and refuses if anything that affects their results has changed.
#pragma once

#include "runner/run/provenance.hpp"
#include "runner/store/store.hpp"

namespace runner {

// The stored runs of the last command that had the same files and options.
struct Resumption {
  std::string batch;                           // empty if there was no such command
  std::vector<std::optional<RunRecord>> runs;  // one for each sweep; empty if that command didn't get to it
};

// Finds the runs to resume. `invocation.batch` must be empty unless --batch was given. Set `among_several` if this is
// one of several runners with a GPU each, so that runs on other GPUs are ignored. Throws UsageError if a run's file,
// code, inputs, options or GPU have changed.
Resumption find_resumption(Store& store, const std::vector<Sweep>& sweeps, const Invocation& invocation,
                           const DeviceInfo& device, bool among_several);

// Replaces a search's points with those that the run has stored, in their order. Throws UsageError if their code has
// changed.
void restore_search(Sweep& sweep, const RunRecord& run, const std::vector<Checkpoint>& checkpoints,
                    const DeviceInfo& device);

// Throws UsageError if a new run would repeat a run in its batch, or put two versions of a file into the batch.
void check_batch_has_room(Store& store, const Sweep& sweep, const Invocation& invocation, const DeviceInfo& device);

// The command line that resumes a run that was started with these arguments.
std::string resume_command(Words arguments);

}  // namespace runner
