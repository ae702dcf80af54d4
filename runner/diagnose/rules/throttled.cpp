// The GPU lowered its clock, for power or heat, while the point was measured.
#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"

namespace runner::rules::throttled {
namespace {

void examine(const Evidence& evidence, Findings& findings) {
  const Telemetry state = evidence.measurement->telemetry.value_or(Telemetry());
  const int64_t clock = state.sm_clock_mhz.value_or(0);
  const int64_t best = state.max_sm_clock_mhz.value_or(0);
  if (state.throttle_reasons.empty() || static_cast<double>(clock) >= 0.97 * static_cast<double>(best)) return;
  findings.push_back(
      {0, 0,
       fmt::format("the SMs ran at {} of {} MHz when sampling ended, for this reason: {}.", clock, best,
                   joined(state.throttle_reasons)),
       "Compare this time only with others taken at the same clock. A shorter 'max_time' heats the GPU less."});
}

}  // namespace

const Rule rule{.kind = Rule::Kind::doubt, .needs = Rule::Needs::measurement, .examine = examine};

}  // namespace runner::rules::throttled
