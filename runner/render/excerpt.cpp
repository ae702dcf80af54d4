#include "runner/render/excerpt.hpp"

#include <algorithm>
#include <map>
#include <span>

#include <fmt/format.h>

namespace runner {
namespace {

constexpr size_t rows_at_each_end = 10;
constexpr size_t most_leading_rows = 24;

Excerpt extremes(const StoredRun& run, std::vector<Row> rows) {
  const auto first = [&](const Row& row) -> const PointRecord& { return run.points[row[0]].record; };
  std::erase_if(rows, [&](const Row& row) { return !first(row).median_us; });
  const bool by_speedup = std::ranges::all_of(rows, [&](const Row& row) { return first(row).speedup.has_value(); });
  const auto cost = [&](size_t point) {
    const PointRecord& record = run.points[point].record;
    return by_speedup ? -record.speedup.value_or(1) : record.median_us.value_or(0);
  };
  // A row's points can have different baselines. So it ranks at the top by its fastest point, and at the bottom by its
  // slowest.
  std::ranges::stable_sort(rows, {}, [&](const Row& row) { return cost(std::ranges::min(row, {}, cost)); });
  std::ranges::stable_sort(std::span(rows).subspan(std::min(rows_at_each_end, rows.size())), {},
                           [&](const Row& row) { return cost(std::ranges::max(row, {}, cost)); });
  if (rows.size() <= 2 * rows_at_each_end)
    return {rows, fmt::format("Only rows with a time are shown, by {}", by_speedup ? "speed-up" : "time")};
  rows.insert(rows.erase(rows.begin() + rows_at_each_end, rows.end() - rows_at_each_end), Row());
  return {rows, fmt::format("These are the rows with the {0} {1} and the {0} {2}", rows_at_each_end,
                            by_speedup ? "highest" : "shortest", by_speedup ? "lowest speed-ups" : "longest times")};
}

Excerpt leaders(const StoredRun& run, size_t solved) {
  auto points_of = points_by_candidate(run);
  const size_t each = std::clamp<size_t>(most_leading_rows / solved, 1, rows_at_each_end);
  Excerpt excerpt;
  size_t problems = 0;
  for (const ProblemRecord& problem : run.problems) {
    if (problem.winner() == nullptr || problems == most_leading_rows) continue;
    ++problems;
    std::vector<size_t> points;
    for (const CandidateRecord& candidate : problem.candidates) {
      if (!candidate.place || rows_of(run, points).size() >= each) break;
      const std::vector<size_t>& own = points_of[{problem.number, candidate.number}];
      points.insert(points.end(), own.begin(), own.end());
    }
    std::vector<Row> rows = rows_of(run, points);
    rows.resize(std::min(rows.size(), each));
    excerpt.rows.insert(excerpt.rows.end(), rows.begin(), rows.end());
    if (each > 1) excerpt.rows.emplace_back();
  }
  excerpt.caption = "These are the leading rows";
  if (problems < solved) {
    excerpt.caption += fmt::format(" of the first {} problems", problems);
  } else if (run.problems.size() > 1) {
    excerpt.caption += " of each problem";
  }
  return excerpt;
}

}  // namespace

Excerpt excerpt_of(const StoredRun& run, std::vector<Row> rows) {
  const auto solved =
      std::ranges::count_if(run.problems, [](const ProblemRecord& problem) { return problem.winner() != nullptr; });
  return solved > 0 ? leaders(run, static_cast<size_t>(solved)) : extremes(run, std::move(rows));
}

}  // namespace runner
