#include "runner/render/report.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>

#include <fmt/format.h>

#include "runner/render/doubt.hpp"
#include "runner/render/findings.hpp"
#include "runner/render/results_table.hpp"

namespace runner {
namespace {

constexpr size_t most_rows = 64;
constexpr size_t best_and_worst = 10;
constexpr size_t most_listed = 5;

class Report {
 public:
  Report(const StoredRun& run, Format format) : run_(run), format_(format), parameters_(run) {}

  void heading() const {
    const RunRecord& run = run_.record;
    line(run.question.empty() ? run.experiment : fmt::format("{}: {}", run.experiment, run.question));
    Words facts{fmt::format("Run {}, {} {}", run.run_id,
                            run.predicted ? "PREDICTED, not measured, by a" : "measured on", run.gpu)};
    if (!run.driver.empty()) facts.push_back("driver " + run.driver);
    if (!run.shard.empty()) facts.push_back("shard " + run.shard);
    if (!run_.points.empty()) facts.push_back("clock " + run_.points[0].record.clock);
    facts.push_back(counted(std::ssize(run_.points), "point"));
    if (run.status != "complete") facts.back() += fmt::format(" of {} ({})", run.planned_points, run.status);
    line(joined(facts));
    if (const std::string constant = parameters_.constant(); !constant.empty()) line("Throughout: " + constant);
  }

  void table(const std::string& show_command) const {
    std::vector<Row> rows = rows_of(run_);
    std::string omission;
    if (rows.size() > most_rows && !show_command.empty()) {
      const size_t all = rows.size();
      std::string criterion;
      rows = ranked(run_, std::move(rows), best_and_worst, criterion);
      omission = fmt::format("Only rows with a time are shown, by {}", criterion);
      if (rows.size() > 2 * best_and_worst) {
        rows.insert(rows.erase(rows.begin() + best_and_worst, rows.end() - best_and_worst), Row());
        omission =
            fmt::format("These are the {} best and the {} worst rows by {}", best_and_worst, best_and_worst, criterion);
      }
      omission += fmt::format(". For all {}: {}", all, show_command);
    }
    print("\n");
    if (!rows.empty()) print(render(results_table(run_, parameters_, rows), format_));
    print_doubt_legend(run_, with_baselines(rows), format_);
    if (omission.empty()) return;
    print("\n");
    line(omission);
  }

  void problems() const {
    std::map<std::pair<std::string, std::string>, std::vector<size_t>> groups;
    for (size_t point = 0; point < run_.points.size(); ++point) {
      const PointRecord& record = run_.points[point].record;
      if (record.status != "ok") groups[{record.status, record.error}].push_back(point);
    }
    if (!groups.empty()) print("\n");
    size_t listed = 0;
    for (const auto& [problem, points] : groups) {
      if (++listed > 2 * most_listed) return line("The column 'error' of the view 'results' has the other causes.");
      const std::string first = parameters_.varying(points[0]);
      const std::string where = first.empty() ? "" : fmt::format("{} {}", points.size() > 1 ? ", such as" : ":", first);
      print_problem(fmt::format("{} ({}{})", problem.first, counted(std::ssize(points), "point"), where),
                    problem.second, format_);
    }
  }

  void findings() const {
    FindingList list;
    for (size_t point = 0; point < run_.points.size(); ++point)
      list.add_point(run_.points[point].findings, [&] { return parameters_.varying(point); });
    list.print_for_sweep(format_, run_.record.predicted);
  }

  void expectations() const {
    const auto& all = run_.expectations;
    if (all.empty()) return;
    print("\n");
    if (run_.record.predicted) return line("Expectations aren't evaluated in a predicted run.");
    const std::map<int64_t, size_t> place_of_point = places_by_id(run_);
    for (auto first = all.begin(); first != all.end();) {
      const auto last = std::ranges::upper_bound(first, all.end(), first->number, {}, &ExpectationRecord::number);
      expectation({first, last}, place_of_point);
      first = last;
    }
  }

 private:
  void line(std::string_view text) const { print(render_line(text, format_)); }

  // The points whose times these rows rest on.
  [[nodiscard]] std::vector<size_t> with_baselines(const std::vector<Row>& rows) const {
    const std::vector<std::optional<size_t>> baselines = baselines_of(run_);
    std::vector<size_t> points;
    for (const size_t point : rows | std::views::join) {
      points.push_back(point);
      if (const auto baseline = baselines[point]) points.push_back(*baseline);
    }
    return points;
  }

  void expectation(std::span<const ExpectationRecord> outcomes, const std::map<int64_t, size_t>& place_of_point) const {
    Words counts;
    for (const auto& [outcome, words] :
         {std::pair{"failed", "FAILED"}, {"held", "held"}, {"not_evaluated", "not evaluated"}}) {
      const auto count = std::ranges::count(outcomes, outcome, &ExpectationRecord::outcome);
      if (count > 0)
        counts.push_back(outcomes[0].point_id ? fmt::format("{} at {}", words, counted(count, "point")) : words);
    }
    const std::string& condition = outcomes[0].condition;
    line(fmt::format("{}: {}{}{}", joined(counts), outcomes[0].that, condition.empty() ? "" : ", if ", condition));
    size_t listed = 0;
    for (const ExpectationRecord& outcome : outcomes) {
      if (outcome.outcome != "failed" || !outcome.point_id || ++listed > most_listed) continue;
      const std::string where = parameters_.varying(place_of_point.at(*outcome.point_id));
      line(fmt::format("  {}{}{}", where, where.empty() || outcome.detail.empty() ? "" : ": ", outcome.detail));
    }
  }

  const StoredRun& run_;
  Format format_;
  ShownParameters parameters_;
};

}  // namespace

void print_run_heading(const StoredRun& run) { Report(run, Format::table).heading(); }

void print_run(const StoredRun& run, Format format, const std::string& show_command) {
  if (format == Format::json) return print_run_as_json(run);
  if (format == Format::csv) return print_run_as_csv(run);
  const Report report(run, format);
  report.heading();
  report.table(format == Format::table ? show_command : "");
  report.problems();
  report.findings();
  report.expectations();
}

}  // namespace runner
