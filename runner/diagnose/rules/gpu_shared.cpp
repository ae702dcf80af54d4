// Another process had the GPU open while the point was measured.
#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"

namespace runner::rules::gpu_shared {
namespace {

void examine(const Evidence& evidence, Findings& findings) {
  const Telemetry state = evidence.measurement->telemetry.value_or(Telemetry());
  const int64_t others = state.other_processes.value_or(0);
  if (others == 0) return;
  findings.push_back({0, 0,
                      fmt::format("{} other {} this GPU open, and any work of theirs is in these times.", others,
                                  others == 1 ? "process had" : "processes had"),
                      "Measure on a GPU that nothing else uses; nvidia-smi lists the processes."});
}

}  // namespace

const Rule rule{.kind = Rule::Kind::doubt, .needs = Rule::Needs::measurement, .examine = examine};

}  // namespace runner::rules::gpu_shared
