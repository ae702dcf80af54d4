#include "runner/run/rerank.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runner/run/ranking.hpp"
#include "runner/support/failure.hpp"
#include "runner/support/median.hpp"

namespace runner {
namespace {

void give_role(StoredRun& run, const Words& names, const std::string& role) {
  Words known;
  for (const Column& column : run.columns) {
    if (column.kind == Column::Kind::parameter) known.push_back(column.name);
  }
  for (const std::string& spaced : names) {
    const std::string name(trimmed(spaced));
    if (!contains(known, name)) {
      throw UsageError(fmt::format("--{}: run {} has no parameter '{}'{}", role, run.record.run_id, name,
                                   suggestion_or_choices(name, known)));
    }
    const Column named = *std::ranges::find(run.columns, name, &Column::name);
    if (role == "over" && named.role == "across")
      throw UsageError(fmt::format("the axis of '{}' can't be under both --over and --across", name));
    for (Column& column : run.columns) {
      if (column.name == name || (named.axis && column.axis == named.axis)) column.role = role;
    }
  }
}

// The point's parameters that have one of these roles, as JSON.
std::string params_in(const StoredRun& run, const nlohmann::json& params, const Words& roles) {
  nlohmann::json kept = nlohmann::json::object();
  for (const Column& column : run.columns) {
    if (column.kind == Column::Kind::parameter && contains(roles, column.role))
      kept[column.name] = params.at(column.name);
  }
  return kept.dump();
}

std::optional<Estimate> stored_estimate(const StoredPoint& point, bool has_objectives) {
  if (has_objectives) {
    if (!point.objective || !point.objective->objective) return std::nullopt;
    const double value = *point.objective->objective;
    return Estimate{value, point.objective->low.value_or(value), point.objective->high.value_or(value)};
  }
  const PointRecord& record = point.record;
  if (!record.median_us) return std::nullopt;
  const double time_us = *record.median_us;
  const double reach = record.min_us ? assumed_reach(record.samples, *record.min_us, time_us) : 0;
  return Estimate{time_us / 1e6, record.ci_low_us.value_or(time_us * (1 - reach)) / 1e6,
                  record.ci_high_us.value_or(time_us * (1 + reach)) / 1e6};
}

// The points of one problem.
struct Field {
  std::string given;
  std::vector<StoredPoint*> points;
  std::vector<Entrant> entrants;
  std::map<std::string, uint64_t> numbers;  // of candidates and settings
  Words params;
};

void add_standings(const Field& field, ProblemRecord& problem) {
  const bool maximizes = problem.goal == "maximize";
  std::vector<Standing> standings = rank(field.entrants, maximizes);
  name_winner(standings, maximizes);
  for (const Standing& standing : standings) {
    CandidateRecord& candidate = problem.candidates.emplace_back();
    candidate.number = std::ssize(problem.candidates);
    candidate.params = field.params[standing.members[0]];
    candidate.point_id = field.points[standing.members[0]]->record.point_id;
    candidate.tied = standing.tied;
    double log_gain = 0;
    for (const size_t member : standing.members) {
      StoredPoint& point = *field.points[member];
      point.objective = {problem.number, candidate.number, std::nullopt, std::nullopt, std::nullopt};
      if (const auto& estimate = field.entrants[member].estimate)
        point.objective = {problem.number, candidate.number, estimate->value, estimate->low, estimate->high};
      log_gain += std::log(point.record.speedup.value_or(NAN));
    }
    const std::optional<Estimate> overall = standing.estimate;
    if (!overall) continue;
    candidate.objective = candidate.first_objective = overall->value;
    candidate.place = candidate.number;
    if (std::isfinite(log_gain)) candidate.gain = std::exp(log_gain / static_cast<double>(standing.members.size()));
  }
}

}  // namespace

void rerank(StoredRun& run, const Words& over, const Words& across) {
  const bool has_objectives = !run.problems.empty();
  if (over.empty() && !has_objectives) throw UsageError("--across needs --over, since this run's file has no 'best'");
  const bool has_all_points =
      std::ranges::all_of(run.problems, [](const ProblemRecord& problem) { return problem.space == problem.tried; });
  for (const Column& column : run.columns) {
    if (has_all_points || !column.role.empty() || !contains(across, column.name)) continue;
    throw UsageError(
        fmt::format("run {0} didn't measure every choice for each value of '{1}', so --across can't compare "
                    "them; put 'across: {1}' under 'best' in the file, and run it again",
                    run.record.run_id, column.name));
  }
  for (Column& column : run.columns) {
    if (column.role == "across" || (column.role == "over" && !over.empty())) column.role.clear();
  }
  give_role(run, across, "across");
  give_role(run, over, "over");

  std::vector<Field> fields;
  std::map<std::string, size_t> field_of_given;
  for (StoredPoint& point : run.points) {
    if (has_objectives && !point.objective) continue;
    const auto params = nlohmann::json::parse(point.record.params);
    const auto [entry, added] = field_of_given.try_emplace(params_in(run, params, {""}), fields.size());
    if (added) fields.emplace_back().given = entry->first;
    Field& field = fields[entry->second];
    const auto number_of = [&](const std::string& key) {
      return field.numbers.try_emplace(key, field.numbers.size()).first->second;
    };
    field.points.push_back(&point);
    field.params.push_back(params_in(run, params, {"", "over"}));
    field.entrants.push_back({number_of(field.params.back()), number_of(params_in(run, params, {"across"})),
                              stored_estimate(point, has_objectives)});
  }

  const std::string goal = has_objectives ? run.problems[0].goal : "minimize";
  const std::string expression = has_objectives ? run.problems[0].expression : "time";
  // How large the new problems are is known only if the run has all their points.
  const bool has_all = run.record.status == "complete" && has_all_points;
  run.problems.clear();
  for (const Field& field : fields) {
    const int64_t tried = std::ssize(field.points);
    const auto space = has_all ? std::optional(tried) : std::nullopt;
    run.problems.push_back({std::ssize(run.problems) + 1, field.given, goal, expression, tried, space, {}});
    add_standings(field, run.problems.back());
  }
}

}  // namespace runner
