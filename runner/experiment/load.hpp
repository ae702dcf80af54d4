// Loads an experiment file: parses its YAML, checks it, and binds its names.
#pragma once

#include <map>
#include <string>

#include "runner/experiment/experiment.hpp"
#include "runner/support/text.hpp"

namespace runner {

// What loading needs besides the file.
struct LoadOptions {
  std::map<std::string, int64_t> gpu_facts;  // by their names in expressions: "gpu.sms"
  Words kernels, functions;                  // the names of the built-in ones
  Words sets;                                // each --set, as AXIS=V1,V2 or LET=VALUE
  Words only;                                // the condition of each --only
  std::optional<int64_t> max_points = std::nullopt;
  bool lists_points = false;  // --points was given, which takes the place of a search
};

constexpr size_t largest_file_bytes = 1 << 20;
constexpr size_t most_axis_values = 1'000'000;

// The text of an experiment file. Throws UsageError if it can't be read or is larger than `largest_file_bytes`.
std::string read_experiment_file(const std::string& path);

// Fills in `experiment` from a file's text, and reports every error that it can find. A value with an error is left
// Unknown, so that planning can go on and find more. Returns false if nothing usable was read.
bool load_experiment(const std::string& path, std::string text, const LoadOptions& options, Experiment& experiment,
                     Diagnostics& diagnostics);

}  // namespace runner
