// The steps were too many to work out their order, so the silence of the rules that need it means nothing.
#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"

namespace runner::rules::order_unchecked {
namespace {

void examine(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  bool unchecked = (evidence.can_overlap() || evidence.traced != nullptr) && evidence.dependencies() == nullptr;
  for (size_t graph = 0; graph < plan.graphs.size(); ++graph)
    unchecked = unchecked || (evidence.can_overlap(graph) && evidence.dependencies(graph) == nullptr);
  if (!unchecked) return;
  findings.push_back(
      {0, 0,
       fmt::format("so many of the steps, in {}, touch the same memory or wait for each other that races, "
                   "needless waits and the ideal time weren't worked out.",
                   counted(std::ssize(plan.streams), "stream")),
       "To have them checked, run the same steps with fewer turns or streams."});
}

}  // namespace

const Rule rule{.kind = Rule::Kind::note, .examine = examine};

}  // namespace runner::rules::order_unchecked
