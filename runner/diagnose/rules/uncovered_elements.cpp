// A built-in kernel is launched with fewer threads than it has elements.
#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"

namespace runner::rules::uncovered_elements {
namespace {

void examine(const Evidence& evidence, Findings& findings) {
  for (const LaunchSite& site : evidence.launch_sites()) {
    const auto [n, covered] = coverage_of(site.launch()).value_or(Coverage());
    if (covered == n) continue;
    findings.push_back(
        finding_at(*site.operation,
                   fmt::format("{} has {} for n = {}, so it leaves out {}.", step_title(evidence.plan, *site.operation),
                               counted(covered, "thread"), n, counted(n - covered, "element")),
                   "Give a thread to each element: 'threads: n', or 'grid: ceil_div(n, block)'."));
  }
}

}  // namespace

const Rule rule{.kind = Rule::Kind::fault, .examine = examine};

}  // namespace runner::rules::uncovered_elements
