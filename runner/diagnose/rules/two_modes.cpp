// Some passes take much longer or shorter than most, so the median doesn't tell what many passes cost.
#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::two_modes {
namespace {

void examine(const Evidence& evidence, Findings& findings) {
  const Measurement& measurement = *evidence.measurement;
  if (!measurement.distant_mean_us || !measurement.median_us) return;
  findings.push_back(
      {0, 0,
       fmt::format("the median is {}, but the mean is {}, since some passes are much {} than most. Over many passes, "
                   "it is the mean that adds up.",
                   format_time(*measurement.median_us), format_time(*measurement.distant_mean_us),
                   *measurement.distant_mean_us > *measurement.median_us ? "slower" : "faster"),
       "To compare what many passes cost, time a 'repeat' of the steps. The table 'samples' has each pass."});
}

}  // namespace

const Rule rule{.kind = Rule::Kind::doubt, .needs = Rule::Needs::measurement, .examine = examine};

}  // namespace runner::rules::two_modes
