#include "runner/run/prepare.hpp"

#include <random>

#include <fmt/format.h>

#include "runner/compile/compile.hpp"
#include "runner/experiment/load.hpp"
#include "runner/plan/builtins.hpp"
#include "runner/run/rounds.hpp"
#include "runner/run/rows.hpp"
#include "runner/store/names.hpp"
#include "runner/support/files.hpp"
#include "runner/support/phases.hpp"

namespace runner {
namespace {

std::vector<PointIndex> listed_points(const Experiment& experiment,
                                      const std::map<std::string, std::set<std::string>>& lists) {
  const auto list = lists.find(lowercase(experiment.name));
  if (list == lists.end()) return {};
  Words missing;
  std::vector<PointIndex> points = points_with(Space(experiment), list->second, missing);
  if (missing.empty()) return points;
  print_to_stderr(printable(fmt::format("warning: --points lists {} that {} doesn't have, such as {}",
                                        counted(std::ssize(missing), "point"), experiment.name, missing[0])) +
                  '\n');
  return points;
}

}  // namespace

std::optional<Sweep> prepare_sweep(const std::string& path, std::string text, const Filters& filters,
                                   const DeviceInfo& device, Diagnostics& diagnostics) {
  const InPhase phase(Phase::plan);
  LoadOptions options{gpu_facts(device), builtin_names(false), builtin_names(true), filters.sets, filters.only};
  options.max_points = filters.max_points;
  options.lists_points = filters.points.has_value();
  auto experiment = std::make_unique<Experiment>();
  if (!load_experiment(path, std::move(text), options, *experiment, diagnostics)) return std::nullopt;
  check_names_for_store(*experiment, diagnostics);
  if (filters.once) experiment->verifications.clear();
  if (filters.once || filters.points) experiment->filtered = true;
  // A search, or a list of points, would only add confusing errors to those of a broken file.
  if (diagnostics.failed() && (filters.points || experiment->search)) return std::nullopt;

  Subset subset{std::nullopt, filters.shard.value_or(Shard()), !filters.once};
  if (filters.points) subset.listed = listed_points(*experiment, *filters.points);
  const bool searches = experiment->search.has_value();
  const Compile compile = compiler_for(device.compute_capability, print_to_stderr, searches);
  Sweep sweep = expand(std::move(experiment), subset, filters.compiles ? compile : nullptr, diagnostics);
  sweep.seed = filters.seed.value_or(std::random_device()());
  if (searches) open_search(sweep, diagnostics);
  if (diagnostics.failed()) return std::nullopt;
  return sweep;
}

}  // namespace runner
