#include "runner/diagnose/diagnose.hpp"

#include <algorithm>
#include <set>

#include "runner/diagnose/ideal.hpp"
#include "runner/support/phases.hpp"

namespace runner {

Diagnosis diagnose(const Evidence& evidence) {
  const InPhase phase(Phase::diagnose);
  Diagnosis diagnosis{{}, ideal_us(evidence), delays_of(evidence)};
  std::optional<double> avoidable_us;
  if (diagnosis.ideal_us) avoidable_us = evidence.whole_time_us().value_or(0) - *diagnosis.ideal_us;

  Findings& findings = diagnosis.findings;
  check_launches(evidence, findings);
  check_host_waits(evidence, avoidable_us, findings);
  check_streams(evidence, avoidable_us, findings);
  check_trace(evidence, diagnosis.delays, avoidable_us, findings);
  check_measurement(evidence, findings);

  std::ranges::stable_sort(findings, std::greater(), &Finding::cost_us);
  std::set<std::pair<std::string, int>> seen;
  std::erase_if(findings, [&](const Finding& finding) { return !seen.emplace(finding.code, finding.line).second; });
  return diagnosis;
}

}  // namespace runner
