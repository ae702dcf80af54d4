// Finds the kernels that the timed steps may launch, as far as the file shows without evaluating it. Figures such as
// registers('KERNEL') are checked against them.
#include <set>

#include "runner/experiment/sections.hpp"

namespace runner {
namespace {

struct LaunchedKernels {
  std::set<std::string> named;   // by any step
  std::set<std::string> always;  // by a step that no `if` can leave out
  bool has_others = false;       // a step's kernel is an expression, or the step has an error

  void add(const Steps& steps, bool unconditional) {
    for (const Step& step : steps) {
      const bool is_sure = unconditional && !step.condition;
      if (const auto* loop = std::get_if<LoopStep>(&step.action)) add(loop->body, is_sure);
      if (const auto* graph = std::get_if<GraphStep>(&step.action)) add(graph->body, is_sure);
      if (const auto* launch = std::get_if<LaunchStep>(&step.action)) add(launch->kernel, is_sure);
      if (std::holds_alternative<BrokenStep>(step.action)) has_others = true;
    }
  }

  void add(const Expr& kernel, bool is_sure) {
    const auto* name = std::get_if<std::string>(&kernel.value);
    if (name == nullptr) has_others = true;
    if (name != nullptr) named.insert(*name);
    if (name != nullptr && is_sure) always.insert(*name);
  }
};

}  // namespace

void find_timed_kernels(Binder& binder) {
  Experiment& experiment = binder.experiment();
  LaunchedKernels kernels;
  experiment.always_has_several_kernels = true;
  for (const Steps& steps : experiment.cases) {
    kernels.always.clear();
    kernels.add(steps, true);
    if (kernels.always.size() < 2) experiment.always_has_several_kernels = false;
  }
  if (kernels.has_others) {
    for (const Words& names : {experiment.names_of(Symbol::Kind::kernel), binder.options().kernels})
      kernels.named.insert(names.begin(), names.end());
  }
  experiment.timed_kernels.assign(kernels.named.begin(), kernels.named.end());
}

}  // namespace runner
