#include "runner/run/contest.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "runner/run/rows.hpp"

namespace runner {
namespace {

constexpr size_t most_leaders = 6;
constexpr size_t turns_in_a_heat = 5;
// A further heat is held if the leaders were so lucky that another candidate now comes first.
constexpr int most_heats = 3;
// A first reading this far behind may still belong to the best candidate.
constexpr double leaders_margin = 0.04;
// From the second turn on, a leader that is this far behind is measured no more.
constexpr double dropping_margin = 0.02;

}  // namespace

Contest::Contest(const Sweep& sweep, const std::vector<Outcome>& outcomes)
    : sweep_(sweep), outcomes_(outcomes), problems_(sweep.space), maximizes_(problems_.best().maximizes) {}

void Contest::enter_new_points() {
  for (; entered_ < sweep_.points.size(); ++entered_) {
    const Point& point = sweep_.points[entered_];
    if (!point.is_chosen) continue;
    const PointIndex problem = problems_.problem_of(point.index);
    members_[problem].points.push_back(static_cast<uint32_t>(entered_));
    if (!may_win(sweep_.space, point.index)) continue;
    members_[problem].entrants.push_back(static_cast<uint32_t>(entered_));
    if (!sweep_.experiment->search) open(problem);
  }
}

const std::vector<Outcome>& Contest::repeats_of(uint32_t position) const {
  static const std::vector<Outcome> none;
  const auto found = repeats_.find(sweep_.points[position].measured_at);
  return found != repeats_.end() ? found->second : none;
}

// The objective if this were the point's outcome, and that of the points that share its measurement.
std::optional<double> Contest::objective_with(uint32_t position, const Outcome& outcome) {
  MeasuredResults results(sweep_, [&](uint32_t other) -> const Outcome& {
    return sweep_.points[other].measured_at == sweep_.points[position].measured_at ? outcome : first_outcome(other);
  });
  PointScope scope(sweep_.space, sweep_.points[position].index, &results);
  const BestDeclaration& best = problems_.best();
  try {
    if (best.condition && !evaluate_condition(best.condition, scope).value_or(false)) return std::nullopt;
    const Value value = scope.value(best.objective);
    if (const auto* truth = std::get_if<bool>(&value)) return *truth;
    if (!is_unknown(value)) return require_number(value, best.objective.span);
  } catch (const InputError& error) {
    warnings_.warning(error.span, fmt::format("this point can't win: {}{}", error.what(), scope.context()));
  }
  return std::nullopt;
}

// The range is what the objective would be at the ends of the time's interval.
std::optional<Estimate> Contest::estimate_with(uint32_t position, const Outcome& outcome,
                                               const std::optional<Interval>& interval_us) {
  const auto value = outcome.status == Status::ok ? objective_with(position, outcome) : std::nullopt;
  if (!value || !std::isfinite(*value)) return std::nullopt;
  Estimate estimate{*value, *value, *value};
  const double median_us = outcome.median_us.value_or(0);
  if (!interval_us || median_us <= 0) return estimate;
  for (const double end_us : {interval_us->low, interval_us->high}) {
    if (end_us <= 0) continue;
    const double there =
        objective_with(position, slowed(*sweep_.experiment, outcome, end_us / median_us)).value_or(*value);
    estimate.low = std::min(estimate.low, there);
    estimate.high = std::max(estimate.high, there);
  }
  return estimate;
}

std::optional<Estimate> Contest::first_estimate(uint32_t position) {
  const Outcome& first = first_outcome(position);
  return estimate_with(position, first, first.interval_us);
}

// The first reading is left out once there are repeats, since it is the one that luck has picked.
std::optional<Estimate> Contest::latest_estimate(uint32_t position) {
  const std::vector<Outcome>& repeats = repeats_of(position);
  if (repeats.empty()) {
    // Repeats show their noise by their scatter. A lone reading without an interval mustn't pass for exact.
    const Outcome& first = first_outcome(position);
    return estimate_with(position, first, first.interval_us ? first.interval_us : first.assumed_interval_us);
  }
  std::vector<Estimate> estimates;
  for (const Outcome& repeat : repeats) {
    if (repeat.status != Status::ok) return std::nullopt;
    if (const auto estimate = estimate_with(position, repeat, repeat.interval_us)) estimates.push_back(*estimate);
  }
  // An `if` on the results must hold in most turns.
  return 2 * estimates.size() > repeats.size() ? std::optional(pooled(estimates)) : std::nullopt;
}

std::vector<Entrant> Contest::entrants(PointIndex problem, bool use_repeats) {
  std::vector<Entrant> all;
  for (const uint32_t position : entrants_of(problem)) {
    const PointIndex index = sweep_.points[position].index;
    all.push_back({problems_.candidate_of(index), problems_.setting_of(index),
                   use_repeats ? latest_estimate(position) : first_estimate(position),
                   use_repeats && !repeats_of(position).empty()});
  }
  return all;
}

std::vector<Standing> Contest::standings(PointIndex problem) { return rank(entrants(problem, true), maximizes_); }

void Contest::hold_final(PointIndex problem, const MeasureAgain& measure_again) {
  for (int heat = 0; heat < most_heats; ++heat) {
    const std::vector<Standing> all = standings(problem);
    const std::optional<Estimate> best = all.empty() ? std::nullopt : all[0].estimate;
    if (!best || all[0].confirmed) return;
    std::vector<Standing> leaders;
    std::set<uint32_t> plans;
    for (const Standing& standing : all) {
      if (!standing.estimate || is_clearly_worse(*standing.estimate, *best, maximizes_, leaders_margin)) break;
      // Candidates with equal plans take one place between them.
      plans.insert(sweep_.points[entrants_of(problem)[standing.members[0]]].measured_at);
      if (plans.size() > most_leaders) break;
      leaders.push_back(standing);
    }
    hold_heat(problem, std::move(leaders), measure_again);
  }
}

void Contest::hold_heat(PointIndex problem, std::vector<Standing> leaders, const MeasureAgain& measure_again) {
  const std::vector<uint32_t>& positions = entrants_of(problem);
  for (size_t turn = 1; turn <= turns_in_a_heat; ++turn) {
    std::set<uint32_t> plans;
    for (const Standing& leader : leaders) {
      for (const size_t member : leader.members) plans.insert(sweep_.points[positions[member]].measured_at);
    }
    // Every other turn goes backwards, so that drift favours no leader.
    std::vector<uint32_t> order(plans.begin(), plans.end());
    std::ranges::stable_sort(order, {}, [&](uint32_t position) { return sweep_.points[position].process; });
    if (turn % 2 == 0) std::ranges::reverse(order);
    // A turn counts only when it is complete, so that an interrupt can't leave one leader alone as confirmed.
    std::vector<Outcome> repeats(order.size());
    std::ranges::transform(order, repeats.begin(), measure_again);
    for (size_t i = 0; i < order.size(); ++i) repeats_[order[i]].push_back(std::move(repeats[i]));

    std::vector<Standing> now = standings(problem);
    std::erase_if(now, [&](const Standing& standing) {
      return !standing.estimate || std::ranges::find(leaders, standing.members, &Standing::members) == leaders.end();
    });
    leaders = std::move(now);
    if (leaders.empty()) return;
    const Estimate best = leaders[0].estimate.value_or(Estimate());
    std::erase_if(leaders, [&](const Standing& leader) {
      return turn >= 2 && is_clearly_worse(leader.estimate.value_or(best), best, maximizes_, dropping_margin);
    });
    if (turn >= 3 && leaders.size() == 1) return;
  }
}

std::optional<double> Contest::latest_time_us(uint32_t position) const {
  std::vector<double> times_us;
  for (const Outcome& repeat : repeats_of(position)) {
    if (repeat.median_us) times_us.push_back(*repeat.median_us);
  }
  return times_us.empty() ? first_outcome(position).median_us : median(times_us);
}

// The geometric mean of the points' speed-ups.
std::optional<double> Contest::gain_of(const std::vector<uint32_t>& positions) const {
  double sum = 0;
  for (const uint32_t position : positions) {
    const auto baseline = sweep_.points[position].baseline;
    const double own_us = latest_time_us(position).value_or(0);
    const double baseline_us = baseline ? latest_time_us(*baseline).value_or(0) : 0;
    if (own_us <= 0 || baseline_us <= 0) return std::nullopt;
    sum += std::log(baseline_us / own_us);
  }
  return std::exp(sum / static_cast<double>(positions.size()));
}

void Contest::add_point_rows(uint32_t position, int64_t candidate, ProblemRows& rows) {
  const int64_t point_id = first_outcome(position).point_id;
  ObjectiveRecord objective{rows.problem.number, candidate, std::nullopt, std::nullopt, std::nullopt};
  if (const auto estimate = latest_estimate(position))
    objective = {rows.problem.number, candidate, estimate->value, estimate->low, estimate->high};
  rows.objectives.emplace_back(point_id, objective);
  for (int64_t turn = 0; const Outcome& repeat : repeats_of(position)) {
    rows.finals.push_back({point_id, ++turn, repeat.median_us,
                           repeat.status == Status::ok ? objective_with(position, repeat) : std::nullopt});
  }
}

void Contest::add_candidates(PointIndex problem, ProblemRows& rows) {
  std::map<size_t, std::optional<Estimate>> firsts;
  for (const Standing& standing : rank(entrants(problem, false), maximizes_))
    firsts[standing.members[0]] = standing.estimate;
  std::vector<Standing> all = standings(problem);
  name_winner(all, maximizes_);

  std::vector<CandidateRecord>& candidates = rows.problem.candidates;
  std::vector<std::vector<uint32_t>> stored;
  for (const Standing& standing : all) {
    std::vector<uint32_t> positions;
    CandidateRecord record;
    for (const size_t member : standing.members) {
      const uint32_t position = entrants_of(problem)[member];
      if (first_outcome(position).point_id == 0) continue;
      positions.push_back(position);
      record.seconds = std::max(record.seconds, first_outcome(position).seconds_into_run);
    }
    if (positions.empty()) continue;
    record.params = params_json(sweep_.space, sweep_.points[positions[0]].index, problems_.pooled_axes());
    record.point_id = first_outcome(positions[0]).point_id;
    if (const auto& first = firsts.at(standing.members[0])) record.first_objective = first->value;
    if (const auto estimate = standing.estimate) {
      record.place = std::ssize(candidates) + 1;
      record.objective = estimate->value;
      record.gain = gain_of(positions);
    }
    record.confirmed = standing.confirmed;
    record.tied = standing.tied;
    candidates.push_back(std::move(record));
    stored.push_back(std::move(positions));
  }

  std::vector<size_t> by_time(candidates.size());
  std::iota(by_time.begin(), by_time.end(), 0);
  std::ranges::sort(by_time, {}, [&](size_t i) { return std::pair(candidates[i].seconds, candidates[i].point_id); });
  for (int64_t number = 0; const size_t i : by_time) {
    candidates[i].number = ++number;
    for (const uint32_t position : stored[i]) add_point_rows(position, number, rows);
  }
}

std::vector<ProblemRows> Contest::rows() {
  const bool has_all_points = !sweep_.experiment->search && !sweep_.is_listed;
  std::vector<ProblemRows> all;
  for (const PointIndex problem : open_) {
    const std::vector<uint32_t>& points = members_[problem].points;
    const auto tried =
        std::ranges::count_if(points, [&](uint32_t position) { return first_outcome(position).point_id != 0; });
    if (tried == 0) continue;
    ProblemRows& rows = all.emplace_back();
    rows.problem = {std::ssize(all),
                    params_json(sweep_.space, problem, problems_.inner_axes()),
                    maximizes_ ? "maximize" : "minimize",
                    problems_.best().objective_text,
                    tried,
                    has_all_points ? std::optional(points.size()) : problems_.count_points(problem),
                    {}};
    add_candidates(problem, rows);
  }
  return all;
}

}  // namespace runner
