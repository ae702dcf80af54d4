#include "runner/diagnose/same_code.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace runner {
namespace {

const Variant* variant_at(const Sweep& sweep, size_t position, size_t declaration) {
  const std::vector<VariantUse>& uses = sweep.variants[position];
  const auto found = std::ranges::find(uses, declaration, &VariantUse::declaration);
  return found != uses.end() ? found->variant : nullptr;
}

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

}  // namespace

SameCode::SameCode(const Sweep& sweep) : sweep_(sweep) {
  const Experiment& experiment = *sweep.experiment;
  for (size_t declaration = 0; declaration < experiment.code.size(); ++declaration) {
    const CodeDeclaration& code = experiment.code[declaration];
    for (size_t axis = 0; axis < experiment.axes.size(); ++axis) {
      if (!is_lost_on(sweep, axis, declaration)) continue;
      Words names;
      for (const size_t parameter : experiment.axes[axis].parameters)
        names.push_back(experiment.parameters[parameter].name);
      by_declaration_.emplace_back(
          declaration, Finding{"same_code", code.span.line(),
                               fmt::format("'{}' (line {}) compiles to the same bytes for every value of '{}'.",
                                           code.name, code.span.line(), joined(names, "' and '")),
                               code.defines.empty() ? "Check that the code uses its template arguments."
                                                    : "Check that the code uses the macro, and how it is spelt."});
    }
  }
}

std::vector<Finding> SameCode::at(size_t position) const {
  std::vector<Finding> findings;
  for (const auto& [declaration, finding] : by_declaration_) {
    if (variant_at(sweep_, position, declaration) != nullptr) findings.push_back(finding);
  }
  return findings;
}

}  // namespace runner
