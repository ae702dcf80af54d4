#include "runner/sweep/prepare.hpp"

#include <cstdio>

#include "runner/compile/compile.hpp"
#include "runner/experiment/load.hpp"
#include "runner/plan/builtins.hpp"
#include "runner/store/names.hpp"

namespace runner {

std::optional<Sweep> prepare_sweep(const std::string& path, std::string text, const Filters& filters,
                                   const DeviceInfo& device, Diagnostics& diagnostics) {
  const LoadOptions options{gpu_facts(device), builtin_names(false), builtin_names(true), filters.sets, filters.only};
  auto experiment = std::make_unique<Experiment>();
  if (!load_experiment(path, std::move(text), options, *experiment, diagnostics)) return std::nullopt;
  check_names_for_store(*experiment, diagnostics);
  const auto notice = [](const std::string& line) { static_cast<void>(std::fputs(line.c_str(), stderr)); };
  const auto compile = [&](const std::vector<Recipe>& recipes) {
    return compile_all(recipes, device.compute_capability, notice);
  };
  Sweep sweep = expand(std::move(experiment), compile, diagnostics);
  if (diagnostics.failed()) return std::nullopt;
  return sweep;
}

}  // namespace runner
