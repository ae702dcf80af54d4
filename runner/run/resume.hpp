#pragma once

#include "runner/run/provenance.hpp"
#include "runner/store/store.hpp"

namespace runner {

// The stored runs that --resume takes up: those of the last command that had these files and options.
struct Resumption {
  std::string batch;                           // empty if there was no such command
  std::vector<std::optional<RunRecord>> runs;  // for each sweep; none if the command didn't get to it
};

// `invocation.batch` is empty unless one was asked for. With `among_several`, runs on other GPUs are somebody else's.
// Throws UsageError if a run's file, code, inputs, options or GPU are no longer the same.
Resumption find_resumption(Store& store, const std::vector<Sweep>& sweeps, const Invocation& invocation,
                           const DeviceInfo& device, bool among_several);

// Throws UsageError if a new run would repeat one of its batch, or mix two versions of a file there.
void check_batch_has_room(Store& store, const Sweep& sweep, const Invocation& invocation, const DeviceInfo& device);

// The command that finishes a run which was started with these arguments.
std::string resume_command(Words arguments);

}  // namespace runner
