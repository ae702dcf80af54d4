#include "runner/run/rounds.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/planner/build_plan.hpp"
#include "runner/planner/code_messages.hpp"
#include "runner/search/search.hpp"
#include "runner/space/needs.hpp"
#include "runner/support/interrupt.hpp"
#include "runner/support/parallel.hpp"
#include "runner/support/stopwatch.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

using Candidates = Problems::Candidates;

// If none of this many candidates can run, the file is taken to have an error.
constexpr size_t most_opening_candidates = 24;
// A point is hopeless if all its samples take this many times as long as the leader.
constexpr double hopeless_ratio = 1.1;

constexpr const char* haystack_advice =
    "split it into conditions on fewer axes, work out with 'let' an axis that follows from the others, or list the "
    "valid rows as a lockstep axis";

std::string needle_in_haystack() {
  return fmt::format("'where' leaves so few points that none could be found; {}", haystack_advice);
}

// Appends a parameter's values to `numbers`, unless some are words.
void add_numbers(const Parameter& parameter, const std::vector<size_t>& rows,
                 std::vector<std::vector<double>>& numbers) {
  std::array<std::vector<double>, 3> extents;
  for (const size_t row : rows) {
    const Value& value = parameter.values[row];
    const auto* shape = std::get_if<Shape>(&value);
    const auto number = real_of(value);
    if (shape == nullptr && !number) return;
    for (size_t i = 0; i < extents.size(); ++i) {
      const double lone = i == 0 ? number.value_or(0) : 1;
      extents.at(i).push_back(shape != nullptr ? static_cast<double>(shape->extents.at(i)) : lone);
    }
  }
  std::ranges::copy_if(extents, std::back_inserter(numbers), [](const std::vector<double>& values) {
    return std::ranges::min(values) < std::ranges::max(values);
  });
}

Search search_of(const Sweep& sweep, const Problems& problems) {
  std::vector<Dimension> dimensions;
  for (const size_t number : problems.best().over) {
    const Axis& axis = sweep.experiment->axes[number];
    Dimension& dimension = dimensions.emplace_back();
    dimension.size = static_cast<uint32_t>(axis.chosen_rows.size());
    for (const size_t parameter : axis.parameters)
      add_numbers(sweep.experiment->parameters[parameter], axis.chosen_rows, dimension.numbers);
  }
  return {dimensions, static_cast<uint64_t>(sweep.seed)};
}

SearchDeclaration limits_of(const Sweep& sweep) { return sweep.experiment->search.value_or(SearchDeclaration()); }

// How many more candidates `max_points` allows. A problem gets at least one.
size_t candidates_left(const Sweep& sweep, const Candidates& candidates, size_t used_points) {
  const auto limit = static_cast<size_t>(limits_of(sweep).max_points.value_or(INT64_MAX));
  const size_t left = (limit - std::min(limit, used_points)) / candidates.bases.size();
  return used_points == 0 ? std::max<size_t>(left, 1) : left;
}

// One candidate for each core, unless that would leave too few rounds to learn from.
size_t round_size(const Sweep& sweep, const Candidates& candidates) {
  constexpr size_t fewest_rounds = 5;
  return std::clamp<size_t>(candidates_left(sweep, candidates, 0) / fewest_rounds, 1, usable_cores());
}

std::vector<PointIndex> points_of(const Candidates& candidates, const std::vector<Choice>& choices) {
  std::vector<PointIndex> points;
  for (const Choice& choice : choices) std::ranges::copy(candidates.points_of(choice), std::back_inserter(points));
  return points;
}

// Repeats the checks of one point, to report its errors and warnings.
void report_on_point(const Sweep& sweep, PointIndex point, Diagnostics& diagnostics) {
  diagnostics.attempt([&] { passes_filters(sweep.space, point); },
                      [&] { return PointScope(sweep.space, point).context(); });
  std::vector<PointIndex> points;
  if (sweep.adds_needed) points = needs_of(sweep.space, point, [](PointIndex) { return false; }, diagnostics).others;
  points.push_back(point);
  for (const PointIndex each : points) build_plan(sweep.space, each, *sweep.code, diagnostics);
}

void add_first_rounds(Sweep& sweep, const Problems& problems, const Candidates& candidates, Diagnostics& diagnostics) {
  Search search = search_of(sweep, problems);
  search.begin(candidates.domain);
  const auto works = [&](PointIndex index) {
    const uint32_t position = sweep.position_of(index).value_or(0);
    return sweep.points[position].can_run && !sweep.mistakes.contains(position);
  };
  std::vector<PointIndex> tried;
  for (size_t asked = 0; asked < most_opening_candidates && std::ranges::none_of(tried, works);) {
    const std::vector<Choice> choices = search.ask(asked == 0 ? round_size(sweep, candidates) : usable_cores());
    if (choices.empty()) break;
    asked += choices.size();
    tried = points_of(candidates, choices);
    add_points(sweep, tried);
  }
  if (tried.empty()) return diagnostics.error(problems.best().span, needle_in_haystack());
  const auto working = std::ranges::find_if(tried, works);
  report_on_point(sweep, working != tried.end() ? *working : tried[0], diagnostics);
  // Kernels that these few points don't vouch for may still compile at others.
  sweep.code->is_part_of_sweep = working != tried.end();
  report_on_code(sweep, diagnostics);

  // Those that were tried past `max_points` only served to check the file.
  const size_t allowed = candidates_left(sweep, candidates, 0);
  std::vector<PointIndex> kept;
  for (const Point& point : sweep.points) {
    if (!point.is_needed) kept.push_back(point.index);
  }
  if (kept.size() / candidates.bases.size() <= allowed) return;
  drop_points(sweep);
  kept.resize(allowed * candidates.bases.size());
  add_points(sweep, kept);
}

// The search of one problem.
class ProblemSearch {
 public:
  ProblemSearch(const Sweep& sweep, const std::vector<Outcome>& outcomes, Contest& contest,
                const SearchServices& services, Search& search, PointIndex problem, const Candidates& candidates)
      : sweep_(sweep),
        outcomes_(outcomes),
        contest_(contest),
        services_(services),
        search_(search),
        problem_(problem),
        candidates_(candidates),
        maximizes_(contest.problems().best().maximizes) {}

  // `title` names the problem in the progress line.
  void run(const std::string& title) {
    search_.begin(candidates_.domain);
    const double seconds_before = seconds_stored();
    const Stopwatch stopwatch;
    for (std::vector<Choice> round = begun_candidates();;) {
      services_.progress(title + state_text());
      services_.add_points(points_of(candidates_, round));
      services_.measure_new_points([&](uint32_t position) { return hopeless_us(position); });
      tell_new_results();
      throw_if_interrupted();
      const size_t count = next_round_size(seconds_before + stopwatch.seconds());
      round = count > 0 ? ask(count) : std::vector<Choice>();
      if (round.empty()) break;
      asked_points_ += round.size() * candidates_.bases.size();
    }
    services_.progress(title + state_text() + ", measuring the leaders again");
    services_.hold_final(problem_);
  }

 private:
  // The best and the fastest point so far, among those with one setting of `across`.
  struct Pace {
    double best_cost = HUGE_VAL;
    double best_us = HUGE_VAL;
    double fastest_us = HUGE_VAL;
  };

  [[nodiscard]] double cost_of(const Estimate& estimate) const { return maximizes_ ? -estimate.value : estimate.value; }

  std::vector<Choice> ask(size_t count) {
    constexpr double notable_s = 2;
    constexpr double slow_s_each = 0.1;
    const Stopwatch stopwatch;
    std::vector<Choice> choices = search_.ask(count);
    const bool was_notable = slow_asking_s_ > notable_s;
    if (stopwatch.seconds() > slow_s_each * static_cast<double>(count)) slow_asking_s_ += stopwatch.seconds();
    if (!was_notable && slow_asking_s_ > notable_s && !sweep_.experiment->where.empty())
      services_.notice(
          fmt::format("note: 'where' leaves so few points that finding them is slow; {}\n", haystack_advice));
    return choices;
  }

  // The problem's points that count towards its limits.
  [[nodiscard]] std::vector<uint32_t> own_points() const {
    std::vector<uint32_t> own = contest_.entrants_of(problem_);
    std::erase_if(own, [&](uint32_t position) { return sweep_.points[position].is_needed; });
    return own;
  }

  // Those of the first round, or those that a resumed run has some points of.
  std::vector<Choice> begun_candidates() {
    std::set<Choice> choices;
    for (const uint32_t position : own_points())
      choices.insert(candidates_.over.choice_at(sweep_.points[position].index));
    std::erase_if(choices, [&](const Choice& choice) { return !candidates_.domain.allows(choice); });
    asked_points_ = choices.size() * candidates_.bases.size();
    return {choices.begin(), choices.end()};
  }

  // How long the problem had been searched before the run was resumed.
  [[nodiscard]] double seconds_stored() const {
    std::vector<double> times;
    for (const uint32_t position : own_points()) {
      if (outcomes_[position].point_id != 0) times.push_back(outcomes_[position].seconds_into_run);
    }
    if (times.empty()) return 0;
    const auto [first_s, last_s] = std::ranges::minmax(times);
    double start_s = 0;
    for (const Outcome& outcome : outcomes_) {
      if (outcome.seconds_into_run < first_s) start_s = std::max(start_s, outcome.seconds_into_run);
    }
    return last_s - start_s;
  }

  [[nodiscard]] size_t next_round_size(double used_s) const {
    const size_t count = std::min(round_size(sweep_, candidates_), candidates_left(sweep_, candidates_, asked_points_));
    const auto max_time_s = limits_of(sweep_).max_time_s;
    if (!max_time_s || asked_points_ == 0) return count;
    // The last round is cut to about what there is time for.
    const double each_s = used_s * static_cast<double>(candidates_.bases.size()) / static_cast<double>(asked_points_);
    return static_cast<size_t>(std::clamp(std::ceil((*max_time_s - used_s) / each_s), 0.0, static_cast<double>(count)));
  }

  void tell_new_results() {
    const std::vector<Standing> standings = contest_.standings(problem_);
    const std::vector<uint32_t>& entrants = contest_.entrants_of(problem_);
    best_ = standings.empty() ? std::nullopt : standings[0].estimate;
    // In the order of their points, so that a replay tells them as the first run did.
    std::map<size_t, const Standing*> untold;
    for (const Standing& standing : standings) {
      if (standing.members.size() == candidates_.bases.size() && told_.insert(standing.members[0]).second)
        untold.emplace(standing.members[0], &standing);
    }
    for (const auto& [first, standing] : untold) {
      const Choice choice = candidates_.over.choice_at(sweep_.points[entrants[first]].index);
      if (!candidates_.domain.allows(choice)) continue;
      search_.tell(choice, standing->estimate ? std::optional(cost_of(*standing->estimate)) : std::nullopt);
    }
  }

  void update_paces() {
    const std::vector<uint32_t>& entrants = contest_.entrants_of(problem_);
    for (; paced_ < entrants.size(); ++paced_) unpaced_.push_back(entrants[paced_]);
    std::erase_if(unpaced_, [&](uint32_t position) {
      if (outcomes_[position].point_id == 0) return false;
      const auto estimate = contest_.first_estimate(position);
      if (!estimate) return true;
      const double time_us = outcomes_[position].median_us.value_or(0);
      Pace& pace = paces_[contest_.problems().setting_of(sweep_.points[position].index)];
      pace.fastest_us = std::min(pace.fastest_us, time_us);
      if (cost_of(*estimate) < pace.best_cost) pace = {cost_of(*estimate), time_us, pace.fastest_us};
      return true;
    });
  }

  // Slow means hopeless only as long as the objective favours the fastest point.
  std::optional<double> hopeless_us(uint32_t position) {
    update_paces();
    const Point& point = sweep_.points[position];
    const auto pace = paces_.find(contest_.problems().setting_of(point.index));
    if (point.is_needed || pace == paces_.end() || pace->second.best_us > pace->second.fastest_us) return std::nullopt;
    return hopeless_ratio * pace->second.best_us;
  }

  [[nodiscard]] std::string state_text() const {
    std::string text = std::to_string(told_.size() * candidates_.bases.size());
    if (const auto most = limits_of(sweep_).max_points) text += fmt::format(" of {}", *most);
    text += " tried";
    if (!best_) return text;
    const bool is_time = contest_.problems().best().objective_text == "time";
    return text + ", best so far " + (is_time ? format_time(best_->value * 1e6) : format_number(best_->value));
  }

  const Sweep& sweep_;
  const std::vector<Outcome>& outcomes_;
  Contest& contest_;
  const SearchServices& services_;
  Search& search_;
  PointIndex problem_;
  const Candidates& candidates_;
  bool maximizes_;
  size_t asked_points_ = 0;
  double slow_asking_s_ = 0;
  std::set<size_t> told_;  // each candidate's first entrant
  std::optional<Estimate> best_;
  std::map<PointIndex, Pace> paces_;
  size_t paced_ = 0;
  std::vector<uint32_t> unpaced_;
};

}  // namespace

void open_search(Sweep& sweep, Diagnostics& diagnostics) {
  const Problems problems(sweep.space);
  try {
    for (const PointIndex problem : problems.to_search(sweep.shard)) {
      const Candidates candidates = problems.candidates_in(problem);
      if (candidates.gave_up) return diagnostics.error(problems.best().span, needle_in_haystack());
      if (!candidates.bases.empty()) return add_first_rounds(sweep, problems, candidates, diagnostics);
    }
    if (sweep.shard.count == 1) report_no_points(sweep.space, diagnostics);
  } catch (const LimitError& error) {
    diagnostics.error(error.span, error.what());
  }
}

void run_search(const Sweep& sweep, const std::vector<Outcome>& outcomes, Contest& contest,
                const SearchServices& services) {
  const Problems& problems = contest.problems();
  const std::vector<PointIndex> all = problems.to_search(sweep.shard);
  Search search = search_of(sweep, problems);
  for (size_t number = 0; number < all.size(); ++number) {
    throw_if_interrupted();
    const Candidates candidates = problems.candidates_in(all[number]);
    if (candidates.gave_up) {
      throw SearchStuck(
          fmt::format("at {}, {}", sweep.space.describe(all[number], problems.inner_axes()), needle_in_haystack()));
    }
    if (candidates.bases.empty()) continue;
    contest.open(all[number]);
    const std::string title = all.size() > 1 ? fmt::format("problem {} of {}, ", number + 1, all.size()) : "";
    ProblemSearch(sweep, outcomes, contest, services, search, all[number], candidates).run(title);
  }
}

}  // namespace runner
