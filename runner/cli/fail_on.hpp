// --fail-on: findings that make a run, or `check`, exit with 1.
#pragma once

#include <map>

#include "runner/experiment/experiment.hpp"
#include "runner/store/records.hpp"
#include "runner/support/text.hpp"

namespace runner {

// The codes in the option's values, each of which is a list with commas. Throws UsageError for an unknown one.
Words parse_finding_codes(const Words& lists);

// Returns whether the run couldn't look for one of the codes, for want of a trace or of counters, and says so on
// standard error.
bool report_unchecked(const Words& codes, const Experiment& experiment, Gaps gaps);

// Warns of the codes that `runner check` can never find.
void note_unseen_by_check(const Words& codes);

// Counts the points of one experiment that have any of the codes.
class FailOn {
 public:
  explicit FailOn(const Words& codes) : codes_(codes) {}

  void add_point(const std::vector<FindingRecord>& findings);

  // Returns whether there was such a point, and says so on standard error.
  [[nodiscard]] bool report(const std::string& experiment) const;

 private:
  const Words& codes_;
  std::map<std::string, int64_t> points_;  // by code
};

}  // namespace runner
