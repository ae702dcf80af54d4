// Applies `best` to a run: works out each point's objective, measures the leaders again, and names the winners.
#pragma once

#include <map>
#include <set>

#include "runner/run/outcome.hpp"
#include "runner/run/ranking.hpp"
#include "runner/space/problems.hpp"
#include "runner/store/tuning.hpp"

namespace runner {

class Contest {
 public:
  // Measures a point again, and stores nothing.
  using MeasureAgain = std::function<Outcome(uint32_t position)>;

  // The sweep's experiment must have `best`. Both arguments may grow, and must outlive it.
  Contest(const Sweep& sweep, const std::vector<Outcome>& outcomes);

  [[nodiscard]] const Problems& problems() const { return problems_; }

  // Takes in the points that the sweep has gained.
  void enter_new_points();

  // Makes a problem part of the result. Without a search, every problem that could have a winner is.
  void open(PointIndex problem) { open_.insert(problem); }
  [[nodiscard]] const std::set<PointIndex>& open_problems() const { return open_; }

  // The positions of the problem's points that may win, as far as can be told before measuring.
  const std::vector<uint32_t>& entrants_of(PointIndex problem) { return members_[problem].entrants; }
  // The problem's candidates, best first. Their members are indices into entrants_of().
  std::vector<Standing> standings(PointIndex problem);
  // A point's objective when it was first measured. Empty if it can't win.
  std::optional<Estimate> first_estimate(uint32_t position);

  // Measures the leaders again, in turns, since the best of many noisy readings is partly luck.
  void hold_final(PointIndex problem, const MeasureAgain& measure_again);

  // The open problems that have a measured point, as rows for the store.
  std::vector<ProblemRows> rows();

  // What went wrong in working out objectives.
  [[nodiscard]] const Diagnostics& warnings() const { return warnings_; }

 private:
  struct Members {
    std::vector<uint32_t> points, entrants;
  };

  [[nodiscard]] const Outcome& first_outcome(uint32_t position) const { return outcome_at(outcomes_, position); }
  [[nodiscard]] const std::vector<Outcome>& repeats_of(uint32_t position) const;
  std::optional<double> objective_with(uint32_t position, const Outcome& outcome);
  std::optional<Estimate> estimate_with(uint32_t position, const Outcome& outcome,
                                        const std::optional<Interval>& interval_us);
  std::optional<Estimate> latest_estimate(uint32_t position);
  std::vector<Entrant> entrants(PointIndex problem, bool use_repeats);
  void hold_heat(PointIndex problem, std::vector<Standing> leaders, const MeasureAgain& measure_again);
  [[nodiscard]] std::optional<double> latest_time_us(uint32_t position) const;
  [[nodiscard]] std::optional<double> gain_of(const std::vector<uint32_t>& positions) const;
  void add_candidates(PointIndex problem, ProblemRows& rows);
  void add_point_rows(uint32_t position, int64_t candidate, ProblemRows& rows);

  const Sweep& sweep_;
  const std::vector<Outcome>& outcomes_;
  Problems problems_;
  bool maximizes_;
  size_t entered_ = 0;
  std::map<PointIndex, Members> members_;
  std::set<PointIndex> open_;
  std::map<uint32_t, std::vector<Outcome>> repeats_;  // by the position at which a plan is measured
  Diagnostics warnings_;
};

}  // namespace runner
