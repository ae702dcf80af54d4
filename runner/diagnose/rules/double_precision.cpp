// A kernel computes in double precision, though none of its data has that.
#include <fmt/format.h>

#include "runner/diagnose/inside.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::double_precision {
namespace {

constexpr const char* remedy =
    "Write constants as floats, as in 0.5f, and call the float functions, such as sqrtf and powf. If the doubles are "
    "meant, keep them for the values that need them.";

void examine(const Evidence& evidence, Findings& findings) {
  for (const LaunchSite& site : evidence.launch_sites()) {
    const RoutineCall& kernel = site.launch().kernel;
    if (!site.facts.widens_to_f64 || !is_worth_reading(evidence, site) || has_double_data(evidence.plan, kernel))
      continue;
    findings.push_back(finding_in(*site.operation, kernel.name, *site.facts.widens_to_f64,
                                  {"computes in double precision, though the kernel's data has no doubles.", remedy}));
    findings.back().minor = site.launches > 0 && evidence.is_minor(site.traced_us);
  }
}

Advice advise(const KernelInside& /*kernel*/, const Activity& line) {
  return {fmt::format("computes in double precision, though the kernel's data has no doubles: {} instructions in f64, "
                      "and {} conversions.",
                      format_count(line.f64), format_count(line.conversions)),
          remedy, "Convert to tl.float32, unless the doubles are meant."};
}

void examine_counts(const Inside& inside, Findings& findings) {
  inside.report(Mistake::double_precision, findings, advise);
}

}  // namespace

const Rule rule{.examine = examine, .examine_counts = examine_counts};

}  // namespace runner::rules::double_precision
