#include "runner/sweep/prepare.hpp"

#include "runner/experiment/load.hpp"
#include "runner/plan/signature.hpp"
#include "runner/store/names.hpp"

namespace runner {

std::optional<Sweep> prepare_sweep(const std::string& path, std::string text, const Filters& filters,
                                   const DeviceInfo& device, Diagnostics& diagnostics) {
  const LoadOptions options{gpu_facts(device), builtin_kernel_names(), filters.sets, filters.only};
  auto experiment = std::make_unique<Experiment>();
  if (!load_experiment(path, std::move(text), options, *experiment, diagnostics)) return std::nullopt;
  check_names_for_store(*experiment, diagnostics);
  Sweep sweep = expand(std::move(experiment), diagnostics);
  if (diagnostics.failed()) return std::nullopt;
  return sweep;
}

}  // namespace runner
