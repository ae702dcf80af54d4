// The compiler ran out of registers for a kernel, and spills values to local memory.
#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"

namespace runner::rules::local_memory {
namespace {

// A few spilled values usually stay in the L1 cache, and cost next to nothing.
constexpr int64_t least_spill_bytes = 64;

void examine(const Evidence& evidence, Findings& findings) {
  for (const LaunchSite& site : evidence.launch_sites()) {
    const int64_t spill_bytes = site.facts.spill_bytes.value_or(0);
    if (site.facts.local_bytes == 0 || spill_bytes < least_spill_bytes || share_of_peak(evidence, site) > 0.6) continue;
    findings.push_back(finding_at(
        *site.operation,
        fmt::format("{} needs more than the {} registers that each thread has, so it spills: its code has {} bytes of "
                    "stores and loads in local memory, which is as slow as global memory.",
                    step_title(evidence.plan, *site.operation), site.facts.registers, spill_bytes),
        "Compare it with a variant that doesn't spill: one with looser __launch_bounds__ or --maxrregcount, or with "
        "less "
        "work for each thread."));
    findings.back().minor = site.launches > 0 && evidence.is_minor(site.traced_us);
  }
}

}  // namespace

const Rule rule{.examine = examine};

}  // namespace runner::rules::local_memory
