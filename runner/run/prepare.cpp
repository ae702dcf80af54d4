#include "runner/run/prepare.hpp"

#include <fmt/format.h>

#include "runner/compile/compile.hpp"
#include "runner/experiment/load.hpp"
#include "runner/plan/builtins.hpp"
#include "runner/run/rows.hpp"
#include "runner/store/names.hpp"
#include "runner/support/files.hpp"
#include "runner/support/phases.hpp"

namespace runner {
namespace {

void drop_analysis(Experiment& experiment) {
  experiment.baseline.clear();
  experiment.verifications.clear();
  experiment.metrics.clear();
  experiment.expectations.clear();
  experiment.filtered = true;
}

}  // namespace

std::optional<Sweep> prepare_sweep(const std::string& path, std::string text, const Filters& filters,
                                   const DeviceInfo& device, Diagnostics& diagnostics) {
  const InPhase phase(Phase::plan);
  const LoadOptions options{gpu_facts(device), builtin_names(false), builtin_names(true), filters.sets, filters.only};
  auto experiment = std::make_unique<Experiment>();
  if (!load_experiment(path, std::move(text), options, *experiment, diagnostics)) return std::nullopt;
  check_names_for_store(*experiment, diagnostics);
  if (filters.once) drop_analysis(*experiment);
  const auto compile = [&](const std::vector<Recipe>& recipes) {
    return compile_all(recipes, device.compute_capability, print_to_stderr);
  };
  Subset subset{nullptr, filters.shard.value_or(Shard())};
  std::set<std::string> unmet;
  if (filters.points) {
    experiment->filtered = true;
    if (const auto list = filters.points->find(lowercase(experiment->name)); list != filters.points->end())
      unmet = list->second;
    subset.is_listed = [&](const Space& space, PointIndex point) {
      return !unmet.empty() && unmet.erase(params_json(space, point)) > 0;
    };
  }
  Sweep sweep = expand(std::move(experiment), subset, compile, diagnostics);
  if (diagnostics.failed()) return std::nullopt;
  if (!unmet.empty()) {
    print_to_stderr(
        printable(fmt::format("warning: --points lists {} that {} doesn't have, such as {}",
                              counted(std::ssize(unmet), "point"), sweep.experiment->name, *unmet.begin())) +
        '\n');
  }
  return sweep;
}

}  // namespace runner
