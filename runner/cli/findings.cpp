#include "runner/cli/findings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/cli/json_output.hpp"

namespace runner {

Json finding_fields(const FindingRecord& finding) {
  return {{"code", finding.code}, {"message", finding.message}, {"remedy", text_or_null(finding.remedy)}};
}

void FindingList::add(const FindingRecord& finding) {
  const auto group =
      std::ranges::find_if(groups_, [&](const auto& known) { return known.first.message == finding.message; });
  ++(group != groups_.end() ? *group : groups_.emplace_back(finding, 0)).second;
}

void FindingList::print_all(Format format) const {
  if (!groups_.empty()) print("\n");
  for (const auto& [finding, points] : groups_) {
    print(render_line(fmt::format("{} ({}): {}", finding.code, counted(points, "point"), finding.message), format));
    print(render_line("  " + finding.remedy, format));
  }
}

void print_problem(const std::string& heading, const std::string& cause, Format format) {
  std::string start = heading + ": ";
  for (const std::string& line : split(cause, "\n")) print(render_line(std::exchange(start, "    ") + line, format));
}

}  // namespace runner
