#include "runner/render/doubt.hpp"

#include <map>
#include <set>

#include <fmt/format.h>

#include "runner/render/table.hpp"

namespace runner {

std::vector<std::optional<size_t>> baselines_of(const StoredRun& run) {
  const std::map<int64_t, size_t> place_of_id = places_by_id(run);
  std::vector<std::optional<size_t>> baselines(run.points.size());
  for (size_t point = 0; point < run.points.size(); ++point) {
    const PointRecord& record = run.points[point].record;
    const auto baseline = place_of_id.find(record.baseline_id.value_or(0));
    if (record.speedup && baseline != place_of_id.end()) baselines[point] = baseline->second;
  }
  return baselines;
}

void print_doubt_legend(const StoredRun& run, const std::vector<size_t>& points, Format format) {
  std::set<std::string> codes;
  for (const size_t point : points) {
    if (!run.points[point].record.doubtful) continue;
    for (const FindingRecord& finding : run.points[point].findings) {
      if (finding.casts_doubt()) codes.insert(finding.code);
    }
  }
  if (codes.empty()) return;
  print("\n");
  print_prose(fmt::format("{} marks a doubtful time, or a speed-up that rests on one. See the findings: {}.",
                          doubt_mark, joined({codes.begin(), codes.end()})),
              format);
}

}  // namespace runner
