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

bool report_unchecked(const Words& codes, const Experiment& experiment, Gaps gaps) {
  Words unchecked;
  for (const Rule& rule : all_rules()) {
    const bool reads_trace = experiment.program ? rule.examine_program != nullptr : rule.needs == Rule::Needs::timeline;
    const bool reads_counts =
        rule.examine_counts != nullptr && (experiment.measure.asks_for_counts() || rule.examine == nullptr);
    const bool is_blind = (gaps.traces && reads_trace) || (gaps.counts && reads_counts);
    if (is_blind && contains(codes, rule.code)) unchecked.emplace_back(rule.code);
  }
  if (unchecked.empty()) return false;
  print_note(
      fmt::format("--fail-on: {} lacks a trace or counters, so it may have {}", experiment.name, joined(unchecked)));
  return true;
}

void note_unseen_by_check(const Words& codes) {
  Words unseen;
  for (const Rule& rule : all_rules()) {
    const bool reads_plan = rule.needs == Rule::Needs::plan && (rule.examine != nullptr || rule.examine_run != nullptr);
    if (!reads_plan && contains(codes, rule.code)) unseen.emplace_back(rule.code);
  }
  if (!unseen.empty()) print_note(fmt::format("warning: --fail-on: only a run can find {}", in_words(unseen)));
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
