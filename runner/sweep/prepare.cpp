#include "runner/sweep/prepare.hpp"

#include <cstdio>

#include "runner/compile/compile.hpp"
#include "runner/experiment/load.hpp"
#include "runner/plan/builtins.hpp"
#include "runner/store/names.hpp"
#include "runner/support/phases.hpp"
#include "runner/sweep/rows.hpp"

namespace runner {

std::optional<Sweep> prepare_sweep(const std::string& path, std::string text, const Filters& filters,
                                   const DeviceInfo& device, Diagnostics& diagnostics) {
  const InPhase phase(Phase::plan);
  const LoadOptions options{gpu_facts(device), builtin_names(false), builtin_names(true), filters.sets, filters.only};
  auto experiment = std::make_unique<Experiment>();
  if (!load_experiment(path, std::move(text), options, *experiment, diagnostics)) return std::nullopt;
  check_names_for_store(*experiment, diagnostics);
  const auto notice = [](const std::string& line) { static_cast<void>(std::fputs(line.c_str(), stderr)); };
  const auto compile = [&](const std::vector<Recipe>& recipes) {
    return compile_all(recipes, device.compute_capability, notice);
  };
  Subset subset{nullptr, filters.shard.value_or(Shard())};
  if (filters.points) {
    experiment->filtered = true;
    const auto& lists = *filters.points;
    subset.is_listed = [&lists, list = lists.find(lowercase(experiment->name))](const Space& space, PointIndex point) {
      return list != lists.end() && list->second.contains(params_json(space, point));
    };
  }
  Sweep sweep = expand(std::move(experiment), subset, compile, diagnostics);
  if (diagnostics.failed()) return std::nullopt;
  return sweep;
}

}  // namespace runner
