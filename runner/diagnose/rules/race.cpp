// Two steps touch the same bytes, one of them writes, and CUDA doesn't promise which comes first.
#include <algorithm>

#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"

namespace runner::rules::race {
namespace {

std::string stream_title(const Plan& plan, size_t stream) {
  const bool is_captured = std::ranges::count(plan.graphs, stream, &Graph::capture_stream) > 0;
  return is_captured ? "the graph's own stream" : "'" + plan.streams[stream].name + "'";
}

std::string describe_race(const Plan& plan, const Operations& steps, const Race& race) {
  const Buffer& buffer = plan.buffers[race.first.buffer];
  const int64_t size = traits_of(buffer.type).size;
  const int64_t begin = std::max(race.first.begin, race.second.begin) / size;
  const int64_t last = (std::min(race.first.end, race.second.end) - 1) / size;
  const auto side = [&](size_t step, const Access& access) {
    const auto stream = stream_of(steps[step].action);
    const char* writing = access.is_known() ? "writes" : "may write";
    return fmt::format("{} {} {}", step_title(plan, steps[step]),
                       stream ? "in " + stream_title(plan, *stream) : "on the host", access.writes ? writing : "reads");
  };
  return fmt::format("{} '{}'{}, {} it, and {}.", side(race.earlier, race.first), buffer.name,
                     race.first.exact && race.second.exact ? fmt::format(" from element {} to {}", begin, last) : "",
                     side(race.later, race.second),
                     race.ordered_in_practice
                         ? "CUDA doesn't promise that the first is done by then, though it often is"
                         : "nothing orders them");
}

// A step that races with several others gets one finding, which names the first few.
void report(const Evidence& evidence, std::optional<size_t> graph, Findings& findings) {
  constexpr int most_named = 3;
  const Dependencies* dependencies = evidence.can_overlap(graph) ? evidence.dependencies(graph) : nullptr;
  if (dependencies == nullptr) return;
  const Plan& plan = evidence.plan;
  const Operations& steps = graph ? plan.graphs[*graph].operations : plan.steps;
  std::map<StepId, std::pair<size_t, int>> named;  // its finding, and the races that it names
  for (const Race& race : dependencies->races) {
    const Operation& later = steps[race.later];
    auto& [place, count] = named.try_emplace(later.id, findings.size(), 0).first->second;
    if (++count > 1) {
      if (count <= most_named) findings[place].message += " Also, " + describe_race(plan, steps, race);
      continue;
    }
    findings.push_back(finding_at(
        later, describe_race(plan, steps, race),
        fmt::format(
            "{}{}",
            stream_of(later.action)
                ? "Put both in one stream, or record an event after the first and wait for it before the second."
                : "Sync the first one's stream before the second.",
            race.first.is_known() && race.second.is_known()
                ? ""
                : " If your code only reads the buffer, make its pointer const.")));
  }
}

void examine(const Evidence& evidence, Findings& findings) {
  report(evidence, std::nullopt, findings);
  for (size_t graph = 0; graph < evidence.plan.graphs.size(); ++graph) report(evidence, graph, findings);
}

}  // namespace

const Rule rule{.kind = Rule::Kind::fault, .examine = examine};

}  // namespace runner::rules::race
