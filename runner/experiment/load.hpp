#pragma once

#include <map>
#include <string>

#include "runner/experiment/experiment.hpp"
#include "runner/support/text.hpp"

namespace runner {

struct LoadOptions {
  std::map<std::string, int64_t> gpu_facts;  // by their names in expressions: "gpu.sms"
  Words kernels, functions;                  // built in
  Words sets;                                // each AXIS=V1,V2
  Words only;                                // conditions
};

constexpr size_t largest_file_bytes = 1 << 20;
constexpr uint64_t most_points = 10'000'000;
constexpr size_t most_axis_values = 1'000'000;

// Throws UsageError if the path isn't a readable file within the limit.
std::string read_experiment_file(const std::string& path);

// Reports every error that it can find. What was wrong is left Unknown, so that planning can go on and find more.
// Returns false if nothing usable was read.
bool load_experiment(const std::string& path, std::string text, const LoadOptions& options, Experiment& experiment,
                     Diagnostics& diagnostics);

}  // namespace runner
