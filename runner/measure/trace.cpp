#include "runner/measure/trace.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "runner/plan/describe.hpp"
#include "runner/plan/gating.hpp"
#include "runner/support/overloaded.hpp"
#include "runner/support/phases.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner {
namespace {

// The device takes no part in a copy from host to host, or in one of no bytes. Managed pages may move by faults.
size_t least_records(const Plan& plan, const Operation::Action& action) {
  const auto memory = [&](const Address& address) { return plan.buffers[address.buffer].memory; };
  const auto crosses = [&](const Address& one, const Address& other) {
    return memory(one) == Memory::device && memory(other) != Memory::managed;
  };
  if (const auto* launch = std::get_if<GraphLaunch>(&action)) {
    size_t records = 0;
    for (const Operation& part : plan.graphs[launch->graph].operations) records += least_records(plan, part.action);
    return records;
  }
  const bool appears =
      std::visit(Overloaded{[](const Launch&) { return true; },
                            [&](const Copy& copy) {
                              return copy.bytes > 0 && (crosses(copy.from, copy.to) || crosses(copy.to, copy.from));
                            },
                            [&](const Set& set) { return set.bytes > 0 && memory(set.target) == Memory::device; },
                            [](const auto&) { return false; }},
                 action);
  return appears ? 1 : 0;
}

void require_complete(const Trace& trace, const Plan& plan) {
  std::vector<size_t> records(plan.steps.size());
  for (const TracedOperation& operation : trace) ++records.at(operation.step);
  for (size_t step = 0; step < records.size(); ++step) {
    if (records[step] >= least_records(plan, plan.steps[step].action)) continue;
    throw PointError(Status::failed,
                     fmt::format("the trace has no record of {}'{}'", records[step] > 0 ? "part of " : "",
                                 describe(plan, plan.steps[step].action)));
  }
}

Trace from_zero(Trace trace) {
  if (trace.empty()) return trace;
  const double origin_us = std::ranges::min(trace, {}, &TracedOperation::start_us).start_us;
  for (TracedOperation& operation : trace) {
    operation.start_us -= origin_us;
    operation.end_us -= origin_us;
    operation.issued_us -= origin_us;
  }
  return trace;
}

double length_us(const Trace& trace) {
  return trace.empty() ? 0 : std::ranges::max(trace, {}, &TracedOperation::end_us).end_us;
}

}  // namespace

Traced trace_plan(Device& device, const Plan& plan) {
  const InPhase phase(Phase::trace);
  // One pass can be an outlier, so short plans get three, and the middle one is kept.
  constexpr double short_pass_s = 0.02;
  device.start_tracing();
  const auto prepared = device.prepare(plan);
  if (warm_up_passes(plan) > 0) prepared->warm_up();
  const Stopwatch stopwatch;
  std::vector<Trace> passes = prepared->traces([&](size_t done) {
    if (plan.method.has_one_pass()) return false;
    return done == 2 || (done == 1 && stopwatch.seconds() < short_pass_s && !device.info().predicted);
  });
  for (Trace& pass : passes) {
    require_complete(pass, plan);
    pass = from_zero(std::move(pass));
  }
  std::ranges::sort(passes, {}, length_us);
  Traced traced{std::move(passes[passes.size() / 2]), {}};
  if (overlap_of(traced.typical) > 1.01 && plan.code.empty()) traced.alone = prepared->trace(true);
  return traced;
}

bool is_kernel(const TracedOperation& operation, const Plan& plan) {
  return operation.part ? operation.part->kind == DeviceWork::Kind::kernel
                        : std::holds_alternative<Launch>(plan.steps[operation.step].action);
}

bool hides_transfers(const Plan& plan) {
  return std::ranges::any_of(
      plan.steps, [](const Operation& operation) { return std::holds_alternative<Prefetch>(operation.action); });
}

double busy_us(Trace trace) {
  std::ranges::sort(trace, {}, &TracedOperation::start_us);
  double total_us = 0;
  double until_us = std::numeric_limits<double>::lowest();
  for (const TracedOperation& operation : trace) {
    total_us += std::max(operation.end_us - std::max(operation.start_us, until_us), 0.0);
    until_us = std::max(until_us, operation.end_us);
  }
  return total_us;
}

std::optional<double> overlap_of(const Trace& trace) {
  double summed_us = 0;
  for (const TracedOperation& operation : trace) summed_us += operation.end_us - operation.start_us;
  if (summed_us <= 0) return std::nullopt;
  return std::max(summed_us / busy_us(trace), 1.0);
}

int64_t concurrency_of(const Trace& trace, const Plan& plan) {
  // At the same moment, an end sorts before a start.
  std::vector<std::pair<double, int>> changes;
  for (const TracedOperation& operation : trace) {
    if (!is_kernel(operation, plan)) continue;
    changes.emplace_back(operation.start_us, 1);
    // In a graph, a kernel's timestamps can reach a little into the next one's.
    changes.emplace_back(operation.end_us - std::min((operation.end_us - operation.start_us) / 4, 0.5), -1);
  }
  std::ranges::sort(changes);
  int64_t running = 0;
  int64_t most = changes.empty() ? 0 : 1;
  for (const auto& [time_us, change] : changes) {
    running += change;
    most = std::max(most, running);
  }
  return most;
}

}  // namespace runner
