#include "runner/run/references.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runner/run/rows.hpp"

namespace runner {

std::optional<Measurement> obstacle_to(const Plan& plan, const DeviceInfo& device) {
  if (!plan.failure.empty()) return unmeasured(plan.unfit ? Status::skipped : Status::failed, plan.failure);
  if (const auto limit = limit_exceeded(plan, device)) return unmeasured(Status::skipped, *limit);
  return std::nullopt;
}

SavedOutput::SavedOutput(Worker& worker, const Plan& plan, const Address& from) {
  const int descriptor = memfd_create("output", MFD_CLOEXEC);
  memory.reset(fdopen(descriptor, "w+"));
  const std::string path = fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
  outcome = worker.ask({Request::Task::save_output, plan, from, path}).measurement;
  const Buffer& buffer = plan.buffers[from.buffer];
  if (outcome.status == Status::ok)
    file = {path, 0, buffer.type, (buffer.bytes - from.offset_bytes) / traits_of(buffer.type).size};
}

void References::forget_oldest() {
  constexpr size_t most_outputs = 200;
  constexpr int64_t most_bytes = int64_t{2} << 30;
  int64_t bytes = 0;
  size_t kept = 0;
  outputs_.remove_if([&](const Output& output) {
    bytes += output.saved.file.count * traits_of(output.saved.file.type).size;
    ++kept;
    return kept > most_outputs || (kept > 1 && bytes > most_bytes);
  });
}

const References::Output& References::output_of(const Check::Elsewhere& place) {
  const Plan plan = sweep_.plan(sweep_.position_of(place.point).value_or(0));
  std::tuple key(hash_of(plan), place.buffer, place.offset_bytes);
  if (const auto known = std::ranges::find(outputs_, key, &Output::key); known != outputs_.end()) {
    outputs_.splice(outputs_.begin(), outputs_, known);
    return outputs_.front();
  }

  const auto buffer = std::ranges::find(plan.buffers, place.buffer, &Buffer::name) - plan.buffers.begin();
  const auto obstacle = obstacle_to(plan, worker_.device());
  return outputs_.emplace_front(
      Output{std::move(key), obstacle ? SavedOutput(*obstacle)
                                      : SavedOutput(worker_, plan, {static_cast<size_t>(buffer), place.offset_bytes})});
}

std::optional<Measurement> References::provide(Plan& plan) {
  forget_oldest();
  for (Check& check : plan.checks) {
    const auto* place = std::get_if<Check::Elsewhere>(&check.expected);
    if (place == nullptr) continue;
    const Output& output = output_of(*place);
    const std::string point = sweep_.space.describe(place->point);
    if (const Status status = output.saved.outcome.status; status != Status::ok) {
      if (hash_of(plan) == std::get<PlanHash>(output.key)) return output.saved.outcome;
      return unmeasured(status == Status::skipped ? status : Status::failed,
                        fmt::format("it can't be verified: the point that it is compared with, {}, has the status '{}'",
                                    point, status_name(status)));
    }
    check.expected_name = fmt::format("{} at {}", check.expected_name, point);
    check.expected = output.saved.file;
  }
  return std::nullopt;
}

}  // namespace runner
