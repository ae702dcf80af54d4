#include "runner/render/results_table.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "runner/render/axes.hpp"
#include "runner/render/best.hpp"
#include "runner/render/doubt.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

using Figure = std::function<std::optional<double>(const StoredPoint&)>;
using Style = std::string (*)(double);

// The kinds of columns, in the order in which they get room in a narrow terminal.
enum class FigureKind : uint8_t { ranking, speedup, overlap, metric, interval, timer, concurrency, ideal };

struct FigureColumn {
  std::string title;
  FigureKind kind;
  Figure figure;
  Style style;
};

std::string as_whole(double value) { return fmt::format("{:.0f}", value); }
std::string as_seconds(double seconds) { return format_time(seconds * 1e6); }
std::string as_speedup(double value) { return format_number(value) + "x"; }
std::string as_spread(double share) { return fmt::format("±{:.1f}%", std::ceil(share * 1000) / 10); }

// The longer side of the confidence interval, as a fraction of the median.
std::optional<double> spread(const StoredPoint& point) {
  const PointRecord& record = point.record;
  if (!record.median_us || !record.ci_low_us || !record.ci_high_us || *record.median_us == 0) return std::nullopt;
  return std::max(*record.median_us - *record.ci_low_us, *record.ci_high_us - *record.median_us) /
         std::abs(*record.median_us);
}

// Whether a figure is the time, to this fraction, at every point that has it.
bool repeats_time(const StoredRun& run, const Figure& figure, double tolerance) {
  return std::ranges::all_of(run.points, [&](const StoredPoint& point) {
    const std::optional<double> value = figure(point);
    const std::optional<double> expected = point.record.median_us;
    return !value || (expected && std::abs(*value - *expected) <= tolerance * std::abs(*expected));
  });
}

// Whether a point looks like a single kernel or copy: nothing overlaps, and the ideal time leaves out little more than
// launching and waiting. The trace would tell for sure, but it may have been pruned.
bool is_lone_operation(const StoredPoint& point) {
  constexpr double overhead_us = 20;
  const PointRecord& record = point.record;
  return point.kernels.size() <= 1 && record.overlap.value_or(1) < 1.005 &&
         (!record.ideal_us || *record.ideal_us + overhead_us >= 0.8 * record.median_us.value_or(0));
}

// The place of each point's candidate in its problem, and the objective unless another column has it.
void add_ranking_columns(const StoredRun& run, std::vector<FigureColumn>& columns) {
  if (run.problems.empty()) return;
  const Figure place = [places = places_by_candidate(run)](const StoredPoint& point) -> std::optional<double> {
    if (!point.objective) return std::nullopt;
    const auto found = places.find({point.objective->problem, point.objective->candidate});
    return found != places.end() ? std::optional<double>(found->second) : std::nullopt;
  };
  columns.push_back({"place", FigureKind::ranking, place, as_whole});
  const std::string& expression = run.problems[0].expression;
  const auto named =
      std::ranges::find(columns, expression == "speedup" ? "speed-up" : expression, &FigureColumn::title);
  if (named != columns.end()) {
    named->kind = FigureKind::ranking;
  } else if (expression != "time") {
    columns.push_back(
        {"objective", FigureKind::ranking,
         [](const StoredPoint& point) { return point.objective ? point.objective->objective : std::nullopt; },
         objective_is_time(run) ? as_seconds : format_number});
  }
}

// The columns after the time, without those that can't say anything about this run.
std::vector<FigureColumn> figure_columns(const StoredRun& run) {
  std::vector<FigureColumn> columns{
      {"interval", FigureKind::interval, spread, as_spread},
      {"speed-up", FigureKind::speedup, [](const StoredPoint& point) { return point.record.speedup; }, as_speedup}};
  if (!std::ranges::all_of(run.points, is_lone_operation)) {
    columns.push_back(
        {"overlap", FigureKind::overlap, [](const StoredPoint& point) { return point.record.overlap; }, format_number});
    const Figure ideal = [](const StoredPoint& point) { return point.record.ideal_us; };
    if (!repeats_time(run, ideal, 0.02)) columns.push_back({"ideal", FigureKind::ideal, ideal, format_time});
  }
  if (std::ranges::any_of(run.points, [](const StoredPoint& point) { return point.record.concurrency > 1; })) {
    columns.push_back({"concurrency", FigureKind::concurrency,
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
      columns.push_back(
          {name, FigureKind::metric, stored, std::ranges::all_of(run.points, is_whole) ? as_whole : format_number});
    }
    if (run.columns[i].kind == Column::Kind::timer && !repeats_time(run, stored, 0))
      columns.push_back({name.substr(0, name.rfind("_us")), FigureKind::timer, stored, format_time});
  }
  add_ranking_columns(run, columns);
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
    if (seen.insert(parameter.text(point)).second || !each_once) values.push_back(parameter.text(point));
  }
  return values;
}

// Whether a row has every combination of its values. Of a lockstep axis, it must have one value or all.
bool has_every_combination(const Row& row, const std::vector<StoredAxis>& axes) {
  if (row.size() == 1) return true;
  double combinations = 1;
  for (const StoredAxis& axis : axes) {
    std::set<uint32_t> values;
    for (const size_t point : row) values.insert(axis.rows[point]);
    if (axis.parameters.size() > 1 && values.size() > 1 && values.size() < axis.examples.size()) return false;
    combinations *= static_cast<double>(values.size());
  }
  return combinations == static_cast<double>(row.size());
}

// The parameter cells of a row. If the row has every combination of their values, each cell lists its distinct values.
// Otherwise each lists one value for each point, so that the columns can be read across.
Words parameter_cells(const Row& row, const ShownParameters& parameters, const std::vector<StoredAxis>& axes) {
  constexpr size_t most_values = 3;
  const bool has_all = has_every_combination(row, axes);
  Words cells;
  for (const auto& parameter : parameters.entries()) {
    Words values = values_in(row, parameter, true);
    if (!has_all && values.size() > 1) values = values_in(row, parameter, false);
    if (parameter.values.size() == 1) {
      cells.emplace_back();
    } else if (has_all && values.size() == parameter.values.size()) {
      cells.emplace_back("any");
    } else {
      cells.push_back(values.size() <= most_values ? joined(values)
                                                   : fmt::format("{} and {} more", values[0], values.size() - 1));
    }
  }
  return cells;
}

// The table with every column: the parameters, the time, and then the figures.
Table full_table(const StoredRun& run, const ShownParameters& parameters, const std::vector<Row>& rows,
                 const std::vector<FigureColumn>& figures) {
  const std::vector<StoredAxis> axes = varying_axes(run, parameters);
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
    cells = parameter_cells(row, parameters, axes);
    const PointRecord& record = run.points[row[0]].record;
    cells.push_back(record.median_us ? format_time(*record.median_us) : record.status);
    if (std::ranges::any_of(row, is_doubtful)) cells.back() += doubt_mark;
    for (const FigureColumn& column : figures) {
      cells.push_back(figure_cell(run, row, column));
      if (column.style == as_speedup && std::ranges::any_of(row, has_doubtful_speedup)) cells.back() += doubt_mark;
    }
  }
  return table;
}

// The text that a column has in every row with a time, if there are several and they agree.
std::optional<std::string> common_cell(const StoredRun& run, const std::vector<Row>& rows, const Table& table,
                                       size_t column) {
  Words cells;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].empty() || !run.points[rows[i][0]].record.median_us) continue;
    cells.push_back(table.rows[i][column]);
    if (cells.back() != cells[0]) return std::nullopt;
  }
  return cells.size() > 1 && !cells[0].empty() ? std::optional(cells[0]) : std::nullopt;
}

void blank_out(Table& table, size_t column) {
  for (Words& row : table.rows) row[column].clear();
}

// Blanks the figures that don't fit beside the parameters and the time, and returns their titles.
Words fit(Table& table, const std::vector<FigureColumn>& figures, size_t width) {
  const size_t first = table.headings.size() - figures.size();
  const auto room_for = [&](size_t column) { return table.is_empty(column) ? 0 : table.width(column) + 2; };
  size_t used = 0;
  for (size_t column = 0; column < first; ++column) used += room_for(column);
  std::vector<size_t> by_need(figures.size());
  std::iota(by_need.begin(), by_need.end(), 0);
  std::ranges::stable_sort(by_need, {}, [&](size_t figure) { return figures[figure].kind; });
  Words left_out;
  for (const size_t figure : by_need) {
    const size_t room = room_for(first + figure);
    // The first column has no gap before it.
    if (room == 0 || used + room - 2 <= width) {
      used += room;
      continue;
    }
    left_out.push_back(figures[figure].title);
    blank_out(table, first + figure);
  }
  return left_out;
}

}  // namespace

std::vector<Row> rows_of(const StoredRun& run, const std::vector<size_t>& points) {
  std::vector<Row> rows;
  std::map<int64_t, size_t> row_of_measurement;
  for (const size_t point : points) {
    const PointRecord& record = run.points[point].record;
    const auto [entry, added] = row_of_measurement.try_emplace(record.same_as.value_or(record.point_id), rows.size());
    if (added) rows.emplace_back();
    rows[entry->second].push_back(point);
  }
  return rows;
}

std::vector<Row> rows_of(const StoredRun& run) {
  std::vector<size_t> points(run.points.size());
  std::iota(points.begin(), points.end(), 0);
  return rows_of(run, points);
}

ResultsTable results_table(const StoredRun& run, const ShownParameters& parameters, const std::vector<Row>& rows,
                           size_t width) {
  const std::vector<FigureColumn> figures = figure_columns(run);
  ResultsTable results{full_table(run, parameters, rows, figures), {}};
  Table& table = results.table;
  Words constants;
  for (size_t figure = 0; figure < figures.size(); ++figure) {
    // An interval and a speed-up belong beside their time, even if all are alike.
    if (figures[figure].kind == FigureKind::interval || figures[figure].style == as_speedup) continue;
    const size_t column = table.headings.size() - figures.size() + figure;
    if (const auto cell = common_cell(run, rows, table, column)) {
      constants.push_back(fmt::format("{} {}", figures[figure].title, *cell));
      blank_out(table, column);
    }
  }
  if (!constants.empty()) results.notes.push_back("In every row: " + joined(constants));
  if (const Words left_out = fit(table, figures, width); !left_out.empty())
    results.notes.push_back(fmt::format("No room for {}; see --format csv.", in_words(left_out)));
  table.drop_empty_columns();
  return results;
}

}  // namespace runner
