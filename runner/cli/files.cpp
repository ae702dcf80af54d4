// What `runner FILE...` and `runner check` share.
#include <map>

#include <fmt/format.h>

#include "runner/cli/commands.hpp"
#include "runner/experiment/load.hpp"
#include "runner/support/failure.hpp"

namespace runner {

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
    fmt::print(stderr, "{}", diagnostics.render());
    failed = failed || diagnostics.failed();
  }
  if (failed) return std::nullopt;
  if (sweeps.empty()) throw UsageError("no points: --points lists none that these files have");
  return sweeps;
}

void print_hints(const Sweep& sweep) {
  const Experiment& experiment = *sweep.experiment;
  // A forgotten axis would otherwise look like one that makes no difference.
  for (const size_t number : sweep.space.replicate_axes()) {
    const Axis& axis = experiment.axes[number];
    if (axis.chosen_rows.size() < 2) continue;
    fmt::print(stderr, "note: {} doesn't use '{}', so its values are replicates: the same steps, measured again\n",
               experiment.name, experiment.parameters[axis.parameters[0]].name);
  }
  const bool clock_is_default = experiment.measure.clock_span.source == nullptr;
  if (sweep.points.empty() || !sweep.only_single_launches || !clock_is_default) return;
  fmt::print(stderr,
             "hint: {} times single launches on the wall clock, which includes microseconds of launching and waiting; "
             "for the kernel's own time, add 'measure: {{clock: gpu}}'\n",
             experiment.name);
}

}  // namespace runner
