// An axis reaches the compiler, but all its values compile to the same machine code.
#include <algorithm>

#include <fmt/format.h>

#include "runner/device/device_info.hpp"
#include "runner/diagnose/rule.hpp"

namespace runner::rules::same_code {
namespace {

const Variant* variant_at(const Sweep& sweep, size_t position, size_t declaration) {
  const std::vector<VariantUse>& uses = sweep.variants[position];
  const auto found = std::ranges::find(uses, declaration, &VariantUse::declaration);
  return found != uses.end() ? found->variant : nullptr;
}

// Whether the axis gives the declaration several variants, all with the same machine code.
bool is_lost_on(const Sweep& sweep, size_t axis, size_t declaration) {
  // For each line of points along the axis, the first variant on it.
  std::map<PointIndex, const Variant*> firsts;
  bool reached = false;
  for (size_t position = 0; position < sweep.points.size(); ++position) {
    const Variant* variant = variant_at(sweep, position, declaration);
    if (variant == nullptr) continue;
    const Variant* first =
        firsts.try_emplace(sweep.space.with_row(sweep.points[position].index, axis, 0), variant).first->second;
    if (first == variant) continue;
    if (first->compiled.routines.empty() || variant->compiled.routines.empty()) return false;
    if (first->compiled.routines[0].facts.hash != variant->compiled.routines[0].facts.hash) return false;
    reached = true;
  }
  return reached;
}

void examine_run(const RunEvidence& evidence, std::vector<RunFinding>& found) {
  const Sweep& sweep = evidence.sweep;
  const Experiment& experiment = *sweep.experiment;
  for (size_t declaration = 0; declaration < experiment.code.size(); ++declaration) {
    const CodeDeclaration& code = experiment.code[declaration];
    Words names;
    for (size_t axis = 0; axis < experiment.axes.size(); ++axis) {
      if (!is_lost_on(sweep, axis, declaration)) continue;
      for (const size_t parameter : experiment.axes[axis].parameters)
        names.push_back(experiment.parameters[parameter].name);
    }
    if (names.empty()) continue;
    std::vector<uint32_t> positions;
    for (uint32_t position = 0; position < sweep.points.size(); ++position) {
      if (variant_at(sweep, position, declaration) == nullptr || !sweep.points[position].can_run) continue;
      // A kernel is often left empty for the GPUs that can't run its point.
      if (!limit_exceeded(sweep.plan(position), evidence.device)) positions.push_back(position);
    }
    if (positions.empty()) continue;
    found.push_back({{step_id_at(code.span), code.span.line(),
                      fmt::format("'{}' (line {}) compiles to the same bytes for every value of '{}'.", code.name,
                                  code.span.line(), joined(names, "' and '")),
                      code.defines.empty() ? "Check that the code uses its template arguments."
                                           : "Check that the code uses the macro, and how it is spelt."},
                     std::move(positions)});
  }
}

}  // namespace

const Rule rule{.kind = Rule::Kind::fault, .examine_run = examine_run};

}  // namespace runner::rules::same_code
