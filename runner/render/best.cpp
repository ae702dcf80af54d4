#include "runner/render/best.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "runner/render/doubt.hpp"
#include "runner/render/json_output.hpp"
#include "runner/store/names.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

std::vector<const CandidateRecord*> ties_of(const ProblemRecord& problem) {
  std::vector<const CandidateRecord*> ties;
  for (const CandidateRecord& candidate : problem.candidates) {
    if (candidate.tied && &candidate != problem.winner()) ties.push_back(&candidate);
  }
  return ties;
}

// Reasons not to trust a winner.
struct Caveats {
  bool doubtful = false;
  bool races = false;
};

class Winners {
 public:
  Winners(const StoredRun& run, const ShownParameters& parameters) : run_(run), parameters_(parameters) {
    sort_parameters();
    for (size_t point = 0; point < run.points.size(); ++point) {
      const bool doubtful = run.points[point].record.doubtful;
      const bool races = std::ranges::count(run.points[point].findings, "race", &FindingRecord::code) > 0;
      if (!doubtful && !races) continue;
      Caveats& caveats = caveats_[key_of([&](size_t i) { return parameters.entries()[i].value(point); })];
      caveats = {caveats.doubtful || doubtful, caveats.races || races};
    }
  }

  [[nodiscard]] std::string heading() const {
    const ProblemRecord& first = run_.problems[0];
    Words choices;
    for (const size_t i : chosen_) choices.push_back(run_.columns[i].name);
    Words across;
    for (const Column& column : run_.columns) {
      if (column.role == "across") across.push_back(column.name);
    }
    return fmt::format("Best {}, for the {} {}{}{}:", choices.empty() ? "point" : in_words(choices),
                       first.goal == "maximize" ? "highest" : "lowest", run_.record.predicted ? "PREDICTED " : "",
                       first.expression, across.empty() ? "" : ", as a geometric mean across " + in_words(across));
  }

  // The problem's winner in one line and, if `names_ties`, what ties with it in another.
  void describe(const ProblemRecord& problem, bool names_ties, Words& lines) const {
    const std::string given = listed(Json::parse(problem.given), given_);
    const std::string start = given.empty() ? "  " : fmt::format("  {}: ", given);
    const std::string tried = fmt::format(
        "tried {} of {}", problem.tried, problem.space ? counted(*problem.space, "point") : "too many points to count");
    const CandidateRecord* winner = problem.winner();
    if (winner == nullptr)
      return lines.push_back(fmt::format("{}no winner, since no point qualifies; {}.", start, tried));
    const Json params = Json::parse(winner->params);
    const std::vector<const CandidateRecord*> ties = ties_of(problem);
    const std::string choice = listed(params, chosen_);
    std::string line =
        fmt::format("{}{} wins with {}", start, choice.empty() ? "the only point" : choice, objective(*winner));
    if (winner->gain) line += fmt::format(", {}x as fast as the baseline", format_number(*winner->gain));
    if (!ties.empty() && !names_ties) line += fmt::format(", tied with {}", counted(std::ssize(ties), "other"));
    line += fmt::format("; {}.", tried);
    if (caveats(*winner).races) line += " It has a RACE, so its result may be wrong.";
    if (caveats(*winner).doubtful) line += " Its time is doubtful.";
    lines.push_back(line);
    if (names_ties && !ties.empty()) lines.push_back("    " + tie_sentence(params, ties));
  }

  [[nodiscard]] Table table() const {
    Table table;
    for (const std::vector<size_t>* columns : {&given_, &chosen_}) {
      for (const size_t i : *columns)
        table.headings.push_back({run_.columns[i].name, parameters_.entries()[i].numeric});
    }
    table.headings.push_back({(run_.record.predicted ? "predicted " : "") + run_.problems[0].expression, true});
    for (const char* title : {"gain", "ties", "tried"}) table.headings.push_back({title, true});
    table.headings.push_back({"note", false});
    for (const ProblemRecord& problem : run_.problems) table.rows.push_back(row(problem));
    table.drop_empty_columns();
    return table;
  }

  // A row of the CSV.
  [[nodiscard]] Json fields(const ProblemRecord& problem) const {
    CandidateRecord nobody;
    nobody.params = problem.given;
    const CandidateRecord& winner = problem.winner() != nullptr ? *problem.winner() : nobody;
    const Json params = Json::parse(winner.params);
    Json fields{{"experiment", run_.record.experiment}, {"run_id", run_.record.run_id}};
    for (const std::vector<size_t>* columns : {&given_, &chosen_}) {
      for (const size_t i : *columns)
        fields[column_name(run_.columns[i].name)] = params.value(run_.columns[i].name, Json());
    }
    const Json results{{"objective", or_null(winner.objective)}, {"gain", or_null(winner.gain)},
                       {"ties", ties_of(problem).size()},        {"tried", problem.tried},
                       {"space", or_null(problem.space)},        {"confirmed", winner.confirmed},
                       {"predicted", run_.record.predicted},     {"doubtful", caveats(winner).doubtful},
                       {"races", caveats(winner).races}};
    // A parameter keeps its name, and ours gives way.
    for (const auto& field : results.items())
      fields[(fields.contains(field.key()) ? "runner_" : "") + field.key()] = field.value();
    return fields;
  }

 private:
  // Finds which parameters tell the problems apart, and which are the choices.
  void sort_parameters() {
    const Json given = Json::parse(run_.problems[0].given);
    const auto tried =
        std::ranges::find_if(run_.problems, [](const auto& problem) { return !problem.candidates.empty(); });
    const Json params = tried != run_.problems.end() ? Json::parse(tried->candidates[0].params) : Json::object();
    for (size_t i = 0; i < parameters_.entries().size(); ++i) {
      const Column& column = run_.columns[i];
      if (given.contains(column.name)) {
        given_.push_back(i);
      } else if (params.empty() ? column.role == "over" : params.contains(column.name)) {
        chosen_.push_back(i);
      }
    }
  }

  // What all the points of one candidate have in common.
  template <class ValueOf>
  [[nodiscard]] std::string key_of(const ValueOf& value_of) const {
    std::string key;
    for (const std::vector<size_t>* columns : {&given_, &chosen_}) {
      for (const size_t i : *columns) key += json_text(value_of(i)) + ',';
    }
    return key;
  }

  [[nodiscard]] Caveats caveats(const CandidateRecord& candidate) const {
    const Json params = Json::parse(candidate.params);
    const auto found = caveats_.find(key_of([&](size_t i) { return params.value(run_.columns[i].name, Json()); }));
    return found != caveats_.end() ? found->second : Caveats();
  }

  [[nodiscard]] std::string text(const Json& params, size_t column) const {
    const auto value = params.find(run_.columns[column].name);
    return value != params.end() ? shown_value(*value, run_.columns[column].unit) : "";
  }

  // "bm=64, bn=128", without the values that `except` has too.
  [[nodiscard]] std::string listed(const Json& params, const std::vector<size_t>& columns,
                                   const Json& except = Json::object()) const {
    Words parts;
    for (const size_t i : columns) {
      if (text(params, i) != text(except, i))
        parts.push_back(fmt::format("{}={}", run_.columns[i].name, text(params, i)));
    }
    return joined(parts);
  }

  [[nodiscard]] std::string objective(const CandidateRecord& candidate) const {
    const double value = candidate.objective.value_or(0);
    return (objective_is_time(run_) ? format_time(value * 1e6) : format_number(value)) +
           (caveats(candidate).doubtful ? doubt_mark : "");
  }

  [[nodiscard]] std::string tie_sentence(const Json& winner, const std::vector<const CandidateRecord*>& ties) const {
    constexpr size_t most_named = 3;
    Words named;
    for (size_t i = 0; i < std::min(ties.size(), most_named); ++i)
      named.push_back(listed(Json::parse(ties[i]->params), chosen_, winner));
    if (ties.size() > most_named) named.push_back(fmt::format("and {} more", ties.size() - most_named));
    return fmt::format("It ties with {}{}.", chosen_.size() > 1 ? "its variants that have " : "", joined(named, "; "));
  }

  [[nodiscard]] Words row(const ProblemRecord& problem) const {
    const CandidateRecord* winner = problem.winner();
    const Json params = Json::parse(winner != nullptr ? winner->params : problem.given);
    Words cells;
    for (const std::vector<size_t>* columns : {&given_, &chosen_}) {
      for (const size_t i : *columns) cells.push_back(text(params, i));
    }
    const std::string tried =
        fmt::format("{}{}", problem.tried, problem.space ? fmt::format(" of {}", *problem.space) : "");
    if (winner == nullptr) {
      cells.insert(cells.end(), {"", "", "", tried, "no winner"});
      return cells;
    }
    Words notes;
    if (caveats(*winner).races) notes.emplace_back("RACE");
    if (caveats(*winner).doubtful) notes.emplace_back("doubtful");
    const size_t ties = ties_of(problem).size();
    cells.insert(cells.end(), {objective(*winner), winner->gain ? format_number(*winner->gain) + "x" : "",
                               ties > 0 ? std::to_string(ties) : "", tried, joined(notes)});
    return cells;
  }

  const StoredRun& run_;
  const ShownParameters& parameters_;
  std::vector<size_t> given_, chosen_;  // indices of columns
  std::map<std::string, Caveats> caveats_;
};

}  // namespace

void print_winners(const StoredRun& run, Format format) {
  if (run.problems.empty()) return;
  const ShownParameters parameters(run);
  const Winners winners(run, parameters);
  if (format == Format::csv) {
    Table table;
    for (const ProblemRecord& problem : run.problems) add_row(table, winners.fields(problem));
    return print(render(table, format));
  }
  print_prose(winners.heading(), format);
  print("\n");
  print(render(winners.table(), format));
}

Json best_fields(const StoredRun& run) {
  Json entries = Json::array();
  for (const ProblemRecord& problem : run.problems) {
    CandidateRecord nobody;
    nobody.params = "null";
    const CandidateRecord& winner = problem.winner() != nullptr ? problem.candidates[0] : nobody;
    Json tied = Json::array();
    for (const CandidateRecord* tie : ties_of(problem)) tied.push_back(Json::parse(tie->params));
    entries.push_back({{"given", Json::parse(problem.given)},
                       {"params", Json::parse(winner.params)},
                       {"objective", or_null(winner.objective)},
                       {"tied", tied},
                       {"tried", problem.tried},
                       {"space", or_null(problem.space)},
                       {"gain", or_null(winner.gain)},
                       {"confirmed", winner.confirmed}});
  }
  return entries;
}

Words winner_lines(const StoredRun& run, const ShownParameters& parameters) {
  constexpr size_t most_with_ties = 4;
  constexpr size_t most_problems = 8;
  if (run.problems.empty()) return {};
  const Winners winners(run, parameters);
  Words lines{winners.heading()};
  int64_t unsolved = 0;
  for (size_t i = 0; i < run.problems.size(); ++i) {
    if (i < most_problems) {
      winners.describe(run.problems[i], run.problems.size() <= most_with_ties, lines);
    } else if (run.problems[i].winner() == nullptr) {
      ++unsolved;
    }
  }
  if (run.problems.size() > most_problems) {
    lines.push_back(fmt::format("  And {}{}. 'runner best' lists all.",
                                counted(static_cast<int64_t>(run.problems.size() - most_problems), "more problem"),
                                unsolved > 0 ? fmt::format(", {} without a winner", unsolved) : ""));
  }
  if (run.record.status != "complete") lines.emplace_back("  The run is unfinished, so this is the best so far.");
  return lines;
}

bool objective_is_time(const StoredRun& run) {
  if (run.problems.empty()) return false;
  std::string name = run.problems[0].expression;
  // A statistic of a clock, such as percentile(time, 99), is a time too.
  if ((name.starts_with("mean(") || name.starts_with("percentile(")) && name.find(')') == name.size() - 1) {
    name.erase(name.find_first_of(",)"));
    name = std::string(trimmed(name.substr(name.find('(') + 1)));
  }
  return name == "time" || std::ranges::any_of(run.columns, [&](const Column& column) {
           return column.name == name + "_us" &&
                  (column.kind == Column::Kind::timer || column.kind == Column::Kind::clock);
         });
}

}  // namespace runner
