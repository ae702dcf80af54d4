#include "runner/render/findings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/render/json_output.hpp"

namespace runner {

Json finding_fields(const FindingRecord& finding) {
  return {{"code", finding.code},
          {"message", finding.message},
          {"remedy", text_or_null(finding.remedy)},
          {"line", or_null(finding.line)},
          {"cost_us", or_null(finding.cost_us)},
          {"control_speedup", or_null(finding.control_speedup)},
          {"control", text_or_null(finding.control)}};
}

void print_finding(const FindingRecord& finding, const std::string& heading, const std::string& where, Format format) {
  print(render_line(fmt::format("{}: {}", heading, finding.message), format));
  if (!where.empty()) print(render_line(fmt::format("  That is at {}.", where), format));
  print(render_line(fmt::format("  {}{}{}", finding.remedy, finding.control.empty() ? "" : " ", finding.control),
                    format));
}

// A point that has had its control run is shown before a costlier one that hasn't.
void FindingList::add(const FindingRecord& finding, const std::function<std::string()>& where) {
  const auto is_alike = [&](const Group& group) {
    return group.shown.code == finding.code && group.shown.line == finding.line;
  };
  const auto rank = [](const FindingRecord& record) { return std::pair(!record.control.empty(), record.cost_us); };
  const auto known = std::ranges::find_if(groups_, is_alike);
  Group& group = known != groups_.end() ? *known : groups_.emplace_back();
  if (group.points++ == 0 || rank(finding) > rank(group.shown)) {
    group.shown = finding;
    group.where = where();
  }
  group.cost_us = std::max(group.cost_us, finding.cost_us);
}

void FindingList::print_all(Format format, bool predicted) const {
  if (groups_.empty()) return;
  print("\n");
  if (predicted) print(render_line("The times in these findings are predicted, not measured.", format));
  std::vector<Group> sorted = groups_;
  std::ranges::stable_sort(sorted, std::greater(), &Group::cost_us);
  for (const Group& group : sorted) {
    print_finding(group.shown, fmt::format("{} ({})", group.shown.code, counted(group.points, "point")), group.where,
                  format);
  }
}

void print_problem(const std::string& heading, const std::string& cause, Format format) {
  std::string start = heading + ": ";
  for (const std::string& line : split(cause, "\n")) print(render_line(std::exchange(start, "    ") + line, format));
}

}  // namespace runner
