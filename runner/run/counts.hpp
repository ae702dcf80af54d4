// Turns a point's counters into the store's rows and into figures, for a run and for `runner explain`.
#pragma once

#include "runner/experiment/experiment.hpp"
#include "runner/store/records.hpp"
#include "runner/worker/worker.hpp"

namespace runner {

// What is stored of a point that takes `time_us`, and that had these findings before its counters were read.
Counts counts_of(const Plan& plan, const DeviceInfo& device, const std::vector<CountedKernel>& counted, double time_us,
                 std::vector<FindingRecord> findings);

// Adds the value of each counter() that the file uses.
void add_counter_figures(const Experiment& experiment, const std::vector<CountRecord>& kernels, Figures& figures);

// Warns if counter() names a kernel that a function was to launch, but that isn't among those that were counted.
void warn_of_unknown_kernels(const Experiment& experiment, const std::set<std::string>& counted_kernels,
                             Diagnostics& warnings);

// Why counters can't be read, from the worker's error, and what allows them.
std::string how_to_allow_counters(const std::string& error);

}  // namespace runner
