// What a run keeps in memory of each measured point, and how expressions such as `time` and `speedup` read it.
#pragma once

#include <functional>

#include "runner/measure/measure.hpp"
#include "runner/planner/sweep.hpp"
#include "runner/space/point_scope.hpp"

namespace runner {

struct Outcome {
  int64_t point_id = 0;  // 0 until it is stored
  Status status = Status::skipped;
  State state = State::automatic;
  std::optional<double> median_us, overlap;
  std::optional<Interval> interval_us;
  std::optional<Interval> assumed_interval_us;  // if the samples are too few for a real one
  std::optional<int64_t> concurrency;
  std::vector<std::pair<std::string, double>> medians_us;
  std::map<std::string, double> rates;
  Figures figures;
  double seconds_into_run = 0;
};

// The outcome of a point. One that is past the list's end has none yet, as in a round that is still being compiled.
const Outcome& outcome_at(const std::vector<Outcome>& outcomes, uint32_t position);

// Adds the figures that the supervisor works out from a worker's measurement, while it still has its samples.
void add_figures(const Experiment& experiment, const Plan& plan, Measurement& measurement);

// The measurement must have its figures.
Outcome outcome_of(const Measurement& measurement);

// The outcome of measuring a point again, which doesn't verify, trace or count. What those gave comes from `first`.
Outcome repeat_of(const Outcome& first, const Measurement& measurement);

// The outcome if all its times had been longer by this factor.
Outcome slowed(const Experiment& experiment, Outcome outcome, double factor);

// Supplies the results of a sweep's points to expressions.
class MeasuredResults final : public Results {
 public:
  using OutcomeAt = std::function<const Outcome&(uint32_t position)>;

  MeasuredResults(const Sweep& sweep, OutcomeAt outcome_at) : sweep_(sweep), outcome_at_(std::move(outcome_at)) {}

  void need(PointIndex /*point*/, Span /*by*/) override {}
  Value result(PointIndex point, const std::string& name) override;

  [[nodiscard]] std::optional<double> speedup(uint32_t position) const;

 private:
  const Sweep& sweep_;
  OutcomeAt outcome_at_;
};

}  // namespace runner
