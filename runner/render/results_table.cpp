#include "runner/render/results_table.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <span>

#include <fmt/format.h>

#include "runner/render/doubt.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

using Figure = std::function<std::optional<double>(const StoredPoint&)>;
using Style = std::string (*)(double);

struct FigureColumn {
  std::string title;
  Figure figure;
  Style style;
  bool compares_with_baseline = false;
};

std::string as_whole(double value) { return fmt::format("{:.0f}", value); }
std::string as_speedup(double value) { return format_number(value) + "x"; }
std::string as_spread(double share) { return fmt::format("±{:.1f}%", std::ceil(share * 1000) / 10); }

// The longer side of the confidence interval, as a fraction of the median.
std::optional<double> spread(const StoredPoint& point) {
  const PointRecord& record = point.record;
  if (!record.median_us || !record.ci_low_us || !record.ci_high_us || *record.median_us == 0) return std::nullopt;
  return std::max(*record.median_us - *record.ci_low_us, *record.ci_high_us - *record.median_us) /
         std::abs(*record.median_us);
}

std::vector<FigureColumn> figure_columns(const StoredRun& run) {
  std::vector<FigureColumn> columns{
      {"interval", spread, as_spread},
      {"speed-up", [](const StoredPoint& point) { return point.record.speedup; }, as_speedup, true},
      {"overlap", [](const StoredPoint& point) { return point.record.overlap; }, format_number},
      {"ideal", [](const StoredPoint& point) { return point.record.ideal_us; }, format_time},
  };
  if (std::ranges::any_of(run.points, [](const StoredPoint& point) { return point.record.concurrency > 1; })) {
    columns.push_back({"concurrency",
                       [](const StoredPoint& point) { return std::optional<double>(point.record.concurrency); },
                       as_whole});
  }
  for (size_t i = 0; i < run.columns.size(); ++i) {
    const std::string& name = run.columns[i].name;
    const Figure stored = [i](const StoredPoint& point) { return point.metrics[i]; };
    const auto is_whole = [&](const StoredPoint& point) {
      const double value = stored(point).value_or(0);
      return std::trunc(value) == value && std::abs(value) < 1e15;
    };
    if (run.columns[i].kind == Column::Kind::metric) {
      columns.push_back({name, stored, std::ranges::all_of(run.points, is_whole) ? as_whole : format_number});
    }
    if (run.columns[i].kind == Column::Kind::timer)
      columns.push_back({name.substr(0, name.rfind("_us")), stored, format_time});
  }
  return columns;
}

// A value, or a range such as "1.98x..19.3x", since points that share a measurement can have different baselines and
// metrics.
std::string figure_cell(const StoredRun& run, const Row& row, const FigureColumn& column) {
  std::vector<double> values;
  for (const size_t point : row) {
    if (const auto value = column.figure(run.points[point])) values.push_back(*value);
  }
  if (values.empty()) return "";
  const std::string low = column.style(std::ranges::min(values));
  const std::string high = column.style(std::ranges::max(values));
  return low == high ? low : fmt::format("{}..{}", low, high);
}

Words values_in(const Row& row, const ShownParameters::Entry& parameter, bool each_once) {
  std::set<std::string_view> seen;
  Words values;
  for (const size_t point : row) {
    if (seen.insert(parameter.texts[point]).second || !each_once) values.push_back(parameter.texts[point]);
  }
  return values;
}

// The parameter cells of a row. If the row has every combination of their values, each cell lists its distinct values.
// Otherwise each lists one value for each point, so that the columns can be read across.
Words parameter_cells(const Row& row, const ShownParameters& parameters) {
  constexpr size_t most_values = 3;
  double combinations = 1;
  std::vector<Words> distinct;
  for (const auto& parameter : parameters.entries()) {
    distinct.push_back(values_in(row, parameter, true));
    combinations *= static_cast<double>(distinct.back().size());
  }
  const bool has_all = combinations == static_cast<double>(row.size());
  Words cells;
  for (size_t column = 0; column < distinct.size(); ++column) {
    const auto& parameter = parameters.entries()[column];
    Words& values = distinct[column];
    if (!has_all && values.size() > 1) values = values_in(row, parameter, false);
    if (parameter.distinct == 1) {
      cells.emplace_back();
    } else if (has_all && values.size() == parameter.distinct) {
      cells.emplace_back("any");
    } else {
      cells.push_back(values.size() <= most_values ? joined(values)
                                                   : fmt::format("{} and {} more", values[0], values.size() - 1));
    }
  }
  return cells;
}

}  // namespace

std::vector<Row> rows_of(const StoredRun& run) {
  std::vector<Row> rows;
  std::map<int64_t, size_t> row_of_measurement;
  for (size_t point = 0; point < run.points.size(); ++point) {
    const PointRecord& record = run.points[point].record;
    const auto [entry, added] = row_of_measurement.try_emplace(record.same_as.value_or(record.point_id), rows.size());
    if (added) rows.emplace_back();
    rows[entry->second].push_back(point);
  }
  return rows;
}

std::vector<Row> ranked(const StoredRun& run, std::vector<Row> rows, size_t best, std::string& criterion) {
  const auto first = [&](const Row& row) -> const PointRecord& { return run.points[row[0]].record; };
  std::erase_if(rows, [&](const Row& row) { return !first(row).median_us; });
  const bool by_speedup = std::ranges::all_of(rows, [&](const Row& row) { return first(row).speedup.has_value(); });
  criterion = by_speedup ? "speed-up" : "time";
  const auto cost = [&](size_t point) {
    const PointRecord& record = run.points[point].record;
    return by_speedup ? -record.speedup.value_or(1) : record.median_us.value_or(0);
  };
  // A row's points can have different baselines. So it ranks among the best by its best point, and among the worst by
  // its worst.
  std::ranges::stable_sort(rows, {}, [&](const Row& row) { return cost(std::ranges::min(row, {}, cost)); });
  std::ranges::stable_sort(std::span(rows).subspan(std::min(best, rows.size())), {},
                           [&](const Row& row) { return cost(std::ranges::max(row, {}, cost)); });
  return rows;
}

Table results_table(const StoredRun& run, const ShownParameters& parameters, const std::vector<Row>& rows) {
  const std::vector<FigureColumn> figures = figure_columns(run);
  const std::vector<std::optional<size_t>> baselines = baselines_of(run);
  const auto is_doubtful = [&](size_t point) { return run.points[point].record.doubtful; };
  const auto has_doubtful_speedup = [&](size_t point) {
    const std::optional<size_t> baseline = baselines[point];
    return baseline && (is_doubtful(point) || is_doubtful(*baseline));
  };
  Table table;
  for (const ShownParameters::Entry& parameter : parameters.entries())
    table.headings.push_back({parameter.name, parameter.numeric});
  table.headings.push_back({run.record.predicted ? "predicted" : "time", true});
  for (const FigureColumn& column : figures) table.headings.push_back({column.title, true});

  for (const Row& row : rows) {
    Words& cells = table.rows.emplace_back();
    if (row.empty()) {
      cells.resize(table.headings.size());
      cells[parameters.entries().size()] = "...";
      continue;
    }
    cells = parameter_cells(row, parameters);
    const PointRecord& record = run.points[row[0]].record;
    cells.push_back(record.median_us ? format_time(*record.median_us) : record.status);
    if (std::ranges::any_of(row, is_doubtful)) cells.back() += doubt_mark;
    for (const FigureColumn& column : figures) {
      cells.push_back(figure_cell(run, row, column));
      if (column.compares_with_baseline && std::ranges::any_of(row, has_doubtful_speedup)) cells.back() += doubt_mark;
    }
  }
  table.drop_empty_columns();
  return table;
}

}  // namespace runner
