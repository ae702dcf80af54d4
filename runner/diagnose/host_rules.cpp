#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/diagnose/rules.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

bool is_wait(const Plan& plan, const Operation::Action& action) {
  const auto* copy = std::get_if<Copy>(&action);
  return std::holds_alternative<Sync>(action) || (copy != nullptr && copy->blocking && holds_the_host(plan, *copy));
}

bool may_use_results(const Plan& plan, const Operation::Action& action) {
  if (const auto* call = std::get_if<HostCall>(&action)) return !call->is_callback;
  const auto* allocation = std::get_if<Allocation>(&action);
  return std::holds_alternative<Mark>(action) || (allocation != nullptr && holds_the_host(plan, action));
}

// The pageable buffer, if the copy is asynchronous in name only.
std::optional<size_t> pageable_side(const Plan& plan, const Operation::Action& action) {
  const auto* copy = std::get_if<Copy>(&action);
  if (copy == nullptr || copy->blocking || copy->bytes == 0) return std::nullopt;
  const auto memory = [&](const Address& address) { return plan.buffers[address.buffer].memory; };
  if (memory(copy->from) == Memory::pageable && memory(copy->to) == Memory::device) return copy->from.buffer;
  if (memory(copy->to) == Memory::pageable && memory(copy->from) == Memory::device) return copy->to.buffer;
  return std::nullopt;
}

// ", and 'chase' (line 9) is issued only after that", if the next work is in another stream.
std::string what_it_delays(const Evidence& evidence, size_t copy) {
  const Operations& steps = evidence.plan.steps;
  size_t next = copy + 1;
  while (next < steps.size() &&
         (std::holds_alternative<Record>(steps[next].action) || std::holds_alternative<Mark>(steps[next].action)))
    ++next;
  if (next == steps.size() || !is_work(steps[next].action) ||
      stream_of(steps[next].action) == stream_of(steps[copy].action))
    return "";
  const bool is_itself = steps[next].span.offset == steps[copy].span.offset;
  return fmt::format(", and {} is issued only after that",
                     is_itself ? "the next one" : step_title(evidence.plan, steps[next]));
}

void pageable_copy(const Evidence& evidence, Findings& findings) {
  struct Copies {
    size_t first = 0;
    size_t buffer = 0;
    double bytes = 0;
    double traced_us = 0;
  };
  const Plan& plan = evidence.plan;
  std::map<int, Copies> by_line;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const auto buffer = pageable_side(plan, plan.steps[step].action);
    if (!buffer) continue;
    Copies& copies = by_line.try_emplace(plan.steps[step].line, Copies{step, *buffer}).first->second;
    copies.bytes += static_cast<double>(std::get<Copy>(plan.steps[step].action).bytes);
    copies.traced_us = evidence.within_whole(copies.traced_us + evidence.traced_us(step));
  }
  for (const auto& [line, copies] : by_line) {
    const bool timed = copies.traced_us > 0;
    findings.push_back({"pageable_copy", line,
                        fmt::format("'{}' is pageable, so {} holds the host while the driver stages {}{}{}.",
                                    plan.buffers[copies.buffer].name, step_title(plan, plan.steps[copies.first]),
                                    format_bytes(copies.bytes), timed ? ", for " + format_time(copies.traced_us) : "",
                                    what_it_delays(evidence, copies.first)),
                        "Try memory: pinned.", timed ? std::optional(copies.traced_us) : std::nullopt});
  }
}

// One finding, for the first such step: a loop's waits are one mistake.
void sync_in_loop(const Evidence& evidence, std::optional<double> avoidable_us, Findings& findings) {
  const Plan& plan = evidence.plan;
  std::set<int> tried;
  for (const Operation& operation : plan.steps) {
    if (!is_wait(plan, operation.action) || !tried.insert(operation.line).second) continue;
    const std::vector<size_t> waits = needless_waits(plan, operation.line);
    if (waits.empty()) continue;
    const bool is_copy = std::holds_alternative<Copy>(operation.action);
    findings.push_back(
        {"sync_in_loop", operation.line,
         fmt::format("the host waits {} times in {}, though nothing on the host uses a result in between.",
                     waits.size(), step_title(plan, operation)),
         is_copy ? "Try copies that don't block, from pinned memory, in a stream for each direction."
                 : "Try one sync, after the loop. Streams keep their own order, and events order one after another.",
         avoidable_us});
    return;
  }
}

}  // namespace

std::vector<size_t> needless_waits(const Plan& plan, int line) {
  // By the step's place in the file, since one line can have several.
  std::map<size_t, std::vector<size_t>> repeats;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    if (plan.steps[step].line == line && is_wait(plan, plan.steps[step].action))
      repeats[plan.steps[step].span.offset].push_back(step);
  }
  for (auto& [offset, waits] : repeats) {
    bool has_work = false;
    bool is_needed = false;
    for (size_t step = waits.front(); step <= waits.back(); ++step) {
      has_work = has_work || is_work(plan.steps[step].action);
      is_needed = is_needed || may_use_results(plan, plan.steps[step].action);
    }
    if (waits.size() >= 2 && has_work && !is_needed) return std::move(waits);
  }
  return {};
}

void check_host_waits(const Evidence& evidence, std::optional<double> avoidable_us, Findings& findings) {
  pageable_copy(evidence, findings);
  sync_in_loop(evidence, avoidable_us, findings);
}

}  // namespace runner
