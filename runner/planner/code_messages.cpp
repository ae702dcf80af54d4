#include "runner/planner/code_messages.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/code/statuses.hpp"
#include "runner/space/point_scope.hpp"

namespace runner {
namespace {

// A variant, with the first point that uses it.
struct FirstUse {
  const Variant* variant;
  size_t position;
};

void report_errors(const CodeDeclaration& code, const std::vector<FirstUse>& uses, const Sweep& sweep,
                   Diagnostics& diagnostics) {
  for (const auto& [variant, position] : uses) {
    const Compiled& compiled = variant->compiled;
    if (compiled.lost_macro.empty()) continue;
    const auto define = std::ranges::find(code.defines, compiled.lost_macro, &Definition::name);
    return diagnostics.error(define != code.defines.end() ? define->span : code.span, compiled.error);
  }
  const auto fails = [](const FirstUse& use) {
    return !use.variant->compiled.error.empty() && !use.variant->compiled.unfit;
  };
  if (uses.empty() || sweep.code->is_part_of_sweep || !std::ranges::all_of(uses, fails)) return;
  const Compiled& compiled = uses[0].variant->compiled;
  const std::string where =
      compiled.log.empty() ? "" : PointScope(sweep.space, sweep.points[uses[0].position].index).context();
  diagnostics.error(code.span, compiled.error + where, compiled.log);
}

void report_warnings(const CodeDeclaration& code, const std::vector<FirstUse>& uses, std::set<std::string>& shown,
                     Diagnostics& diagnostics) {
  constexpr size_t most_lines = 20;
  Words lines;
  std::string ignored;
  for (const auto& [variant, position] : uses) {
    const Compiled& compiled = variant->compiled;
    std::ranges::copy_if(compiled.warnings, std::back_inserter(lines),
                         [&](const std::string& line) { return shown.insert(line).second; });
    if (!compiled.routines.empty() && find_status_type(compiled.routines[0].returns) == nullptr)
      ignored = compiled.routines[0].returns;
  }
  if (lines.size() > most_lines) {
    lines[most_lines] = fmt::format("and {} more", lines.size() - most_lines);
    lines.resize(most_lines + 1);
  }
  if (!lines.empty())
    diagnostics.warning(code.span, fmt::format("compiling '{}' gave warnings", code.name), joined(lines, "\n"));
  if (ignored == unknown_result) {
    diagnostics.warning(code.origin_span,
                        fmt::format("a library doesn't tell what '{0}' returns, so an error status would go unnoticed; "
                                    "start its 'name' with the type, such as cudaError_t or void",
                                    code.name));
  } else if (!ignored.empty()) {
    diagnostics.warning(
        code.origin_span,
        fmt::format("the {} that '{}' returns is ignored; to fail a point, throw an exception or return "
                    "the status type of CUDA or of one of NVIDIA's libraries",
                    ignored, code.name));
  }
}

}  // namespace

void report_on_code(const Sweep& sweep, Diagnostics& diagnostics) {
  const std::vector<CodeDeclaration>& declarations = sweep.experiment->code;
  std::vector<std::vector<FirstUse>> uses(declarations.size());
  std::set<std::pair<size_t, const Variant*>> seen;
  for (size_t position = 0; position < sweep.variants.size(); ++position) {
    for (const auto& [declaration, variant] : sweep.variants[position]) {
      if (seen.emplace(declaration, variant).second) uses[declaration].push_back({variant, position});
    }
  }
  std::set<std::string> shown;
  for (size_t i = 0; i < declarations.size(); ++i) {
    report_errors(declarations[i], uses[i], sweep, diagnostics);
    report_warnings(declarations[i], uses[i], shown, diagnostics);
  }
}

}  // namespace runner
