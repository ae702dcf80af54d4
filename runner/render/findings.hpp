#pragma once

#include <functional>

#include "runner/render/table.hpp"
#include "runner/store/records.hpp"
#include "runner/support/json.hpp"

namespace runner {

Json finding_fields(const FindingRecord& finding);

void print_finding(const FindingRecord& finding, const std::string& heading, const std::string& where, Format format);

// Collects the findings of a sweep's points, and prints those with one code and line together, the costliest first.
class FindingList {
 public:
  // `where` names the point, and is called only if that is shown.
  void add(const FindingRecord& finding, const std::function<std::string()>& where);
  void print_all(Format format, bool predicted = false) const;

 private:
  struct Group {
    FindingRecord shown;
    std::string where;
    std::optional<double> cost_us;
    int64_t points = 0;
  };

  std::vector<Group> groups_;
};

// A status with its cause, whose later lines, if any, are a compiler's.
void print_problem(const std::string& heading, const std::string& cause, Format format);

}  // namespace runner
