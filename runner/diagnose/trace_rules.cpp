#include <algorithm>

#include <fmt/format.h>

#include "runner/diagnose/ideal.hpp"
#include "runner/diagnose/rules.hpp"
#include "runner/plan/gating.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

size_t longest_step(const Evidence& evidence, const std::vector<size_t>& steps) {
  std::map<int, double> by_line;
  for (const size_t step : steps) by_line[evidence.plan.steps[step].line] += evidence.traced_us(step);
  return std::ranges::max(steps, {}, [&](size_t step) { return by_line[evidence.plan.steps[step].line]; });
}

void queue_sharing(const Evidence& evidence, const std::vector<Delay>& delays, double time_us,
                   std::optional<double> avoidable_us, Findings& findings) {
  const Plan& plan = evidence.plan;
  std::vector<size_t> queued;
  for (size_t step = 0; step < delays.size(); ++step) {
    if (delays[step].cause == Delay::Cause::queue && std::holds_alternative<Launch>(plan.steps[step].action))
      queued.push_back(step);
  }
  if (queued.empty()) return;
  const size_t worst = std::ranges::max(queued, {}, [&](size_t step) { return delays[step].wait_us; });
  if (delays[worst].wait_us < std::max(0.25 * time_us, 100.0)) return;
  const size_t queues = connections_of(plan);
  findings.push_back(
      {"queue_sharing", plan.steps[worst].line,
       fmt::format("{} streams share {} hardware queues, so {} of {} waited for up to {} while the GPU had room.",
                   timed_streams(plan).size(), queues,
                   queued.size() == 1 ? "1 launch" : fmt::format("{} launches", queued.size()),
                   step_title(plan, plan.steps[worst]), format_time(delays[worst].wait_us)),
       queues < most_connections ? fmt::format("Try {}: {} under 'process', or issue the work round by round.",
                                               connections_variable, most_connections)
                                 : "Issue the work round by round, not stream by stream, or use fewer streams.",
       avoidable_us});
}

// By the measured time, since tracing slows launches down.
void launch_bound(const Evidence& evidence, double time_us, Findings& findings) {
  const Plan& plan = evidence.plan;
  std::vector<size_t> launches;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const Operation::Action& action = plan.steps[step].action;
    if (is_work(action) && !evidence.times[step]) return;
    if (is_work(action) && !is_device_work(action)) return;
    if (is_work(action) && !holds_the_host(plan, action)) launches.push_back(step);
  }
  const double working_us = busy_us(evidence.traced->typical);
  if (plan.method.gated() || launches.size() < 10 || working_us > 0.6 * time_us) return;
  if (evidence.measurement->median_of("issue") < 0.8 * time_us) return;
  const Operation& main = plan.steps[longest_step(evidence, launches)];
  const auto count = static_cast<double>(launches.size());
  findings.push_back(
      {"launch_bound", 0,
       fmt::format(
           "the GPU works for {} of the time: {} and the other calls, {} in all, take the host {} each and the GPU {}.",
           percent(working_us / time_us), step_title(plan, main), count, format_time(time_us / count),
           format_time(working_us / count)),
       "Try capturing them in a graph, or give each launch more work.", time_us - working_us});
}

void transfer_bound(const Evidence& evidence, double time_us, Findings& findings) {
  const Plan& plan = evidence.plan;
  Trace others;
  std::vector<size_t> transfers;
  double bytes = 0;
  bool any_kernel = false;
  for (const TracedOperation& operation : evidence.traced->typical) {
    const Engine engine = demand_of(evidence, operation.step).engine;
    const bool crosses_the_bus = engine == Engine::upload || engine == Engine::download;
    any_kernel = any_kernel || is_kernel(operation, plan);
    if (!crosses_the_bus) others.push_back(operation);
    if (crosses_the_bus) transfers.push_back(operation.step);
    if (crosses_the_bus) bytes += static_cast<double>(std::get<Copy>(plan.steps[operation.step].action).bytes);
  }
  // Where there are only copies, they are what is being measured.
  if (!any_kernel || transfers.empty()) return;
  const double all_us = busy_us(evidence.traced->typical);
  const double computing_us = busy_us(others);
  const double span_us = std::ranges::max(evidence.traced->typical, {}, &TracedOperation::end_us).end_us;
  // Copies drift from pass to pass, and the tracer stretches the gaps, so the time is taken for what it is at most.
  const double whole_us = std::max(all_us, std::min(span_us, time_us));
  const double share = (all_us - computing_us) / whole_us;
  if (share <= 0.5) return;
  const Operation& main = plan.steps[longest_step(evidence, transfers)];
  findings.push_back(
      {"transfer_bound", 0,
       fmt::format("for {} of the time only copies run, chiefly {}: {} cross the bus for {} of kernels.",
                   percent(share), step_title(plan, main), format_bytes(bytes), format_time(computing_us)),
       "Keep the data on the GPU for more work, or move less of it. A faster kernel would change little.",
       std::min(all_us - computing_us, share * time_us)});
}

}  // namespace

void check_trace(const Evidence& evidence, const std::vector<Delay>& delays, std::optional<double> avoidable_us,
                 Findings& findings) {
  const auto time_us = evidence.whole_time_us();
  if (!time_us || evidence.traced == nullptr) return;
  queue_sharing(evidence, delays, *time_us, avoidable_us, findings);
  launch_bound(evidence, *time_us, findings);
  transfer_bound(evidence, *time_us, findings);
}

}  // namespace runner
