#include "runner/experiment/uses.hpp"

#include <set>

namespace runner {

void for_each_use(const Experiment& experiment, const Expr& root, const std::function<void(const Expr&)>& visit) {
  std::set<const Expr*> seen;
  for (std::vector<const Expr*> waiting{&root}; !waiting.empty();) {
    const Expr& expr = *waiting.back();
    waiting.pop_back();
    if (!seen.insert(&expr).second) continue;
    visit(expr);
    if (expr.kind == Expr::Kind::let) waiting.push_back(&experiment.lets[expr.slot].value);
    if (expr.kind == Expr::Kind::metric) waiting.push_back(&experiment.metrics[expr.slot].value);
    for (const Expr& operand : expr.operands) waiting.push_back(&operand);
  }
}

}  // namespace runner
