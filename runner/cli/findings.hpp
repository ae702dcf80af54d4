#pragma once

#include <functional>

#include "runner/cli/table.hpp"
#include "runner/store/records.hpp"
#include "runner/support/json.hpp"

namespace runner {

Json finding_fields(const FindingRecord& finding);

// Collects the findings of a sweep's points, and prints those that are alike together.
class FindingList {
 public:
  void add(const FindingRecord& finding);
  void print_all(Format format) const;

 private:
  std::vector<std::pair<FindingRecord, int64_t>> groups_;
};

// A status with its cause, whose later lines, if any, are a compiler's.
void print_problem(const std::string& heading, const std::string& cause, Format format);

}  // namespace runner
