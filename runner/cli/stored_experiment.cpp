#include "runner/cli/stored_experiment.hpp"

#include <algorithm>

#include "runner/cli/options.hpp"
#include "runner/plan/builtins.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/json.hpp"

namespace runner {
namespace {

// The run's --set and the like. Empty if its command line is one that this runner can't read.
std::optional<Filters> filters_of(const RunRecord& run) {
  try {
    return parse_stored_options(Json::parse(run.arguments).get<Words>()).filters;
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

}  // namespace

bool load_stored_experiment(const StoredRun& run, Experiment& experiment) {
  const std::optional<Filters> filters = filters_of(run.record);
  if (!filters) return false;
  Diagnostics diagnostics;
  const LoadOptions options{{}, builtin_names(false), builtin_names(true), filters->sets, {}, filters->max_points};
  return load_experiment(run.record.file, run.record.source, options, experiment, diagnostics) && !diagnostics.failed();
}

void restore_axes(StoredRun& run) {
  if (run.columns.empty() || run.columns[0].kind != Column::Kind::parameter || run.columns[0].axis) return;
  Experiment experiment;
  // After an error, a parameter may only seem to be unused.
  const bool knows_uses = load_stored_experiment(run, experiment);
  const auto is_used = [&](size_t parameter) { return experiment.parameters[parameter].referred_to; };
  for (Column& column : run.columns) {
    const Symbol* symbol = experiment.find(column.name, Symbol::Kind::parameter);
    if (column.kind != Column::Kind::parameter || symbol == nullptr) continue;
    const size_t axis = experiment.parameters[symbol->slot].axis;
    column.axis = static_cast<int64_t>(axis);
    if (knows_uses && std::ranges::none_of(experiment.axes[axis].parameters, is_used)) column.role = "replicate";
  }
}

}  // namespace runner
