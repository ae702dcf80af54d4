#include <algorithm>

#include <fmt/format.h>

#include "runner/diagnose/ideal.hpp"
#include "runner/diagnose/rules.hpp"
#include "runner/plan/gating.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

bool is_in_legacy_stream(const Plan& plan, size_t step) {
  const auto stream = stream_of(plan.steps[step].action);
  return stream && plan.streams[*stream].kind == Stream::Kind::legacy;
}

bool could_overlap(const Evidence& evidence, size_t one, size_t other) {
  const Operations& steps = evidence.plan.steps;
  if (!is_device_work(steps[one].action) || !is_device_work(steps[other].action)) return false;
  const Cost first = demand_of(evidence, one);
  const Cost second = demand_of(evidence, other);
  if (first.engine == second.engine) return first.share + second.share <= 1;
  return first.engine == Engine::compute || second.engine == Engine::compute || evidence.device.copy_engines > 1;
}

std::string earlier_title(const Plan& plan, size_t earlier, size_t step) {
  return plan.steps[earlier].span.offset == plan.steps[step].span.offset ? "the one before it"
                                                                         : step_title(plan, plan.steps[earlier]);
}

// The order that the barriers give, against the order without them in which data is still waited for.
void default_stream_barrier(const Evidence& evidence, const Dependencies& dependencies,
                            std::optional<double> avoidable_us, Findings& findings) {
  const Plan& plan = evidence.plan;
  Edges edges = predecessors(plan, plan.steps, false);
  for (size_t step = 0; step < edges.size(); ++step)
    edges[step].insert(edges[step].end(), dependencies.data[step].begin(), dependencies.data[step].end());
  const Precedence needed(plan, plan.steps, edges);

  std::optional<Finding> finding;
  int64_t held = 0;
  std::optional<size_t> barrier;
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    if (is_in_legacy_stream(plan, step)) barrier = step;
    if (!barrier) continue;
    const std::vector<size_t> earlier = dependencies.precedence.last_before(step);
    const auto needless = std::ranges::find_if(
        earlier, [&](size_t done) { return !needed.before(done, step) && could_overlap(evidence, done, step); });
    if (needless == earlier.end() || held++ > 0) continue;
    finding = {"default_stream_barrier", plan.steps[*barrier].line,
               fmt::format("{} is in the default stream, which takes turns with all others. So {} waits for {}, though "
                           "it needs nothing of it",
                           step_title(plan, plan.steps[*barrier]),
                           *barrier == step ? "it" : step_title(plan, plan.steps[step]),
                           *barrier == *needless ? "it" : earlier_title(plan, *needless, step)),
               "Try giving that step a stream.", avoidable_us};
  }
  if (!finding) return;
  finding->message += held > 1 ? fmt::format("; {} operations wait in this way.", held) : ".";
  findings.push_back(*finding);
}

// Whether the later one has nothing to wait for that the earlier hasn't, and so could have started with it.
bool is_ready_with(const Precedence& order, size_t first, size_t second) {
  return std::ranges::all_of(order.last_before(second), [&](size_t needed) { return order.before(needed, first); });
}

void device_full(const Evidence& evidence, const Precedence& order, Findings& findings) {
  const Plan& plan = evidence.plan;
  std::map<size_t, size_t> first_full;  // by stream
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    const auto* launch = std::get_if<Launch>(&plan.steps[step].action);
    if (launch == nullptr) continue;
    for (const auto& [stream, full] : first_full) {
      if (plan.streams[launch->stream].priority < plan.streams[stream].priority || !is_ready_with(order, full, step))
        continue;
      if (demand_of(evidence, full).share + demand_of(evidence, step).share <= 1) continue;
      const StepTimes first = evidence.times[full].value_or(StepTimes());
      const StepTimes second = evidence.times[step].value_or(StepTimes());
      const double waited_us = evidence.within_whole(second.start_us - std::max(second.issued_us, first.start_us));
      if (evidence.traced != nullptr && waited_us < 0.4 * evidence.within_whole(first.busy_us)) continue;
      const auto& filling = std::get<Launch>(plan.steps[full].action);
      findings.push_back(
          {"device_full", plan.steps[full].line,
           fmt::format("{} has {} blocks and the GPU holds {:.0f}, so it fills it, and {} in '{}' waits {}for room.",
                       step_title(plan, plan.steps[full]), volume(filling.grid),
                       volume(filling.grid) / waves_of(plan, filling, evidence.device),
                       step_title(plan, plan.steps[step]), plan.streams[launch->stream].name,
                       waited_us > 0 ? format_time(waited_us) + " " : ""),
           "Streams can't speed these kernels up, since the GPU is busy already. To let one go first, give its stream "
           "priority: high."});
      return;
    }
    if (waves_of(plan, *launch, evidence.device) >= 1) first_full.try_emplace(launch->stream, step);
  }
}

void report_races(const Plan& plan, const Operations& steps, const std::vector<Race>& races, Findings& findings) {
  for (const Race& race : races) {
    const Buffer& buffer = plan.buffers[race.first.buffer];
    const int64_t size = traits_of(buffer.type).size;
    const int64_t begin = std::max(race.first.begin, race.second.begin) / size;
    const int64_t last = (std::min(race.first.end, race.second.end) - 1) / size;
    const auto side = [&](size_t step, const Access& access) {
      const auto stream = stream_of(steps[step].action);
      const char* writing = access.exact ? "writes" : "may write";
      return fmt::format("{} {} {}", step_title(plan, steps[step]),
                         stream ? fmt::format("in '{}'", plan.streams[*stream].name) : "on the host",
                         access.writes ? writing : "reads");
    };
    const bool exact = race.first.exact && race.second.exact;
    findings.push_back(
        {"race", steps[race.later].line,
         fmt::format("{} '{}'{}, {} it, and nothing orders them.", side(race.earlier, race.first), buffer.name,
                     exact ? fmt::format(" from element {} to {}", begin, last) : "", side(race.later, race.second)),
         fmt::format("Put both in one stream, or record an event after the first and wait for it before the second.{}",
                     exact ? "" : " If your code only reads the buffer, make its pointer const.")});
  }
}

}  // namespace

void check_streams(const Evidence& evidence, std::optional<double> avoidable_us, Findings& findings) {
  const Plan& plan = evidence.plan;
  for (const Graph& graph : plan.graphs) {
    const auto forks = [](const Operation& operation) { return std::holds_alternative<Wait>(operation.action); };
    if (std::ranges::none_of(graph.operations, forks)) continue;
    if (const auto inside = dependencies_of(plan, graph.operations))
      report_races(plan, graph.operations, inside->races, findings);
  }
  const auto on_host = [](const Operation& operation) {
    return is_work(operation.action) && !stream_of(operation.action);
  };
  if (timed_streams(plan).size() < 2 && std::ranges::none_of(plan.steps, on_host)) return;
  const Dependencies* dependencies = evidence.dependencies();
  if (dependencies == nullptr) return;
  report_races(plan, plan.steps, dependencies->races, findings);
  default_stream_barrier(evidence, *dependencies, avoidable_us, findings);
  device_full(evidence, dependencies->precedence, findings);
}

}  // namespace runner
