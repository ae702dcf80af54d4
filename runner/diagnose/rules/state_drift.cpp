// The steps change their own input, and a pass on fresh data takes another time than a later pass.
#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::state_drift {
namespace {

void examine(const Evidence& evidence, Findings& findings) {
  const Measurement& measurement = *evidence.measurement;
  const Method& method = evidence.plan.method;
  if (!measurement.drift) return;
  const Drift& drift = *measurement.drift;
  const std::string fresh = format_time(drift.fresh_us.value_or(0));
  const std::string kept = format_time(drift.kept_us.value_or(0));
  const std::string subject = drift.clock == method.clock ? "a pass" : "'" + drift.clock + "'";
  if (drift.only_pages) {
    findings.push_back({0, 0,
                        fmt::format("the steps move managed pages. With the pages where the last pass left them, {} "
                                    "takes {}, and that is the time given; the first pass takes {}.",
                                    subject, kept, fresh),
                        "To time the first pass, set 'state: fresh' under 'measure'."});
    return;
  }
  findings.push_back(
      {0, 0,
       fmt::format("the steps change their own input, so it was restored before each pass. From fresh data {} takes "
                   "{}; on what earlier passes left, {}.",
                   subject, fresh, drift.kept_us ? "it takes " + kept : "it fails: " + drift.kept_problem),
       "'state: fresh' under 'measure' skips this comparison, and 'state: kept' times the later passes."});
}

}  // namespace

const Rule rule{.kind = Rule::Kind::note, .needs = Rule::Needs::measurement, .examine = examine};

}  // namespace runner::rules::state_drift
