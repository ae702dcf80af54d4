// Reads experiment files and prepares their sweeps, for the commands that take such files.
#include "runner/support/files.hpp"

#include <map>

#include <fmt/format.h>

#include "runner/cli/commands.hpp"
#include "runner/experiment/load.hpp"
#include "runner/render/table.hpp"
#include "runner/support/failure.hpp"

namespace runner {
namespace {

// Warns of experiments in --points that no file has. `known` are the files' experiment names, in lower case.
void warn_of_unknown_experiments(const Filters& filters, const Words& known) {
  if (!filters.points) return;
  for (const auto& [name, points] : *filters.points) {
    if (contains(known, name)) continue;
    print_note(fmt::format("warning: --points lists {} of '{}', but no file has that experiment{}",
                           counted(std::ssize(points), "point"), name, suggestion_or_choices(name, known)));
  }
}

}  // namespace

std::vector<ExperimentFile> read_files(const Words& paths) {
  std::vector<ExperimentFile> files;
  for (const std::string& path : paths) files.push_back({path, read_experiment_file(path)});
  return files;
}

std::optional<std::vector<Sweep>> prepare_sweeps(const std::vector<ExperimentFile>& files, const Filters& filters,
                                                 const DeviceInfo& device) {
  std::vector<Sweep> sweeps;
  std::map<std::string, std::string> file_of_name;
  bool failed = false;
  for (const ExperimentFile& file : files) {
    Diagnostics diagnostics;
    if (auto sweep = prepare_sweep(file.path, file.text, filters, device, diagnostics)) {
      const Experiment& experiment = *sweep->experiment;
      if (const auto [other, added] = file_of_name.emplace(lowercase(experiment.name), file.path); !added) {
        diagnostics.error(
            experiment.name_span,
            fmt::format("the experiment in {} is called '{}' too, and their results would mix; set another 'name:'",
                        other->second, experiment.name));
      }
      if (!filters.points || !sweep->points.empty() ||
          (filters.shard && filters.points->contains(lowercase(experiment.name))))
        sweeps.push_back(std::move(*sweep));
    }
    print_to_stderr(diagnostics.render());
    failed = failed || diagnostics.failed();
  }
  if (failed) return std::nullopt;
  Words names;
  for (const auto& [name, path] : file_of_name) names.push_back(name);
  warn_of_unknown_experiments(filters, names);
  if (sweeps.empty()) throw UsageError("no points: --points lists none that these files have");
  return sweeps;
}

}  // namespace runner
