#include "runner/cli/fail_on.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/diagnose/diagnose.hpp"
#include "runner/render/table.hpp"
#include "runner/support/failure.hpp"

namespace runner {

Words parse_finding_codes(const Words& lists) {
  Words known;
  for (const Rule& rule : all_rules()) known.emplace_back(rule.code);
  Words codes;
  for (const std::string& list : lists) {
    const Words listed = split(lowercase(list), ", ");
    if (listed.empty()) throw UsageError("--fail-on needs the codes of findings, such as race,noisy");
    for (const std::string& code : listed) {
      if (!contains(known, code)) {
        throw UsageError(fmt::format("--fail-on: no finding named '{}'{}", code, suggestion_or_choices(code, known)));
      }
      if (!contains(codes, code)) codes.push_back(code);
    }
  }
  return codes;
}

void FailOn::add_point(const std::vector<FindingRecord>& findings) {
  for (const std::string& code : codes_) {
    if (std::ranges::count(findings, code, &FindingRecord::code) > 0) ++points_[code];
  }
}

bool FailOn::report(const std::string& experiment) const {
  Words found;
  for (const auto& [code, points] : points_) found.push_back(fmt::format("{} ({})", code, counted(points, "point")));
  if (!found.empty()) print_note(fmt::format("--fail-on: {} has {}", experiment, joined(found)));
  return !found.empty();
}

}  // namespace runner
