#include "runner/plan/gating.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace runner {

void check_gateable(const Plan& plan, const Operation::Action& action, Span step) {
  std::string_view what;
  if (std::holds_alternative<Sync>(action)) what = "'sync'";
  if (const auto* copy = std::get_if<Copy>(&action)) {
    if (blocks_host(plan, *copy)) what = "a copy with pageable memory, or from host to host,";
    if (copy->blocking) what = "a blocking copy";
  }
  if (const auto* allocation = std::get_if<Allocation>(&action); allocation != nullptr && !allocation->stream) {
    what = "'alloc' or 'free' without a stream";
  }
  if (const auto* call = std::get_if<HostCall>(&action); call != nullptr && !call->stream) {
    throw InputError(step, fmt::format("'{}' runs on the CPU, which 'clock: gpu' doesn't see; use 'clock: wall'",
                                       call->function.name));
  }
  if (what.empty()) return;
  throw InputError(step, fmt::format("{} can't be timed with 'clock: gpu': it makes the host wait for the device, "
                                     "which is held until all steps are issued; use 'clock: wall'",
                                     what));
}

void check_fits_behind_gate(const Plan& plan, Span clock) {
  // Each stream but the first takes three more calls: to wait for the start event, record its end, and be joined.
  const size_t streams = timed_streams(plan).size();
  const auto queued = [](const Operation& operation) { return stream_of(operation.action).has_value(); };
  const size_t calls =
      static_cast<size_t>(std::ranges::count_if(plan.steps, queued)) + 3 * (std::max<size_t>(streams, 1) - 1);
  if (calls <= most_calls_behind_gate) return;
  throw InputError(clock, fmt::format("'clock: gpu' queues all steps before any runs, and their {} calls are past its "
                                      "limit of {}; use 'clock: wall'",
                                      calls, most_calls_behind_gate));
}

int64_t warm_up_passes(const Plan& plan) {
  const bool loads_late = !plan.graphs.empty() || std::ranges::any_of(plan.modules, &Module::on_host);
  return std::max<int64_t>(plan.method.warmup, plan.method.gated() && loads_late ? 1 : 0);
}

std::vector<size_t> timed_streams(const Plan& plan) {
  std::vector<size_t> streams;
  std::vector<bool> seen(plan.streams.size());
  for (const Operation& operation : plan.steps) {
    for (const size_t stream : streams_of(operation.action)) {
      if (!seen[stream]) streams.push_back(stream);
      seen[stream] = true;
    }
  }
  return streams;
}

}  // namespace runner
