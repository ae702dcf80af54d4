// Conducts a search: for each problem in turn, it asks for a round of candidates, has them compiled and measured, and
// tells the results, until a limit is reached. It works from the sweep's points alone, so a resumed run goes on from
// its stored ones.
#pragma once

#include "runner/run/contest.hpp"

namespace runner {

// Gives a searched sweep its first round, which is all that can be checked before the run. It tries further rounds if
// no point can run. If that doesn't help, it reports the errors as those of the file.
void open_search(Sweep& sweep, Diagnostics& diagnostics);

// For a point that is about to be measured, the time past which it needs few samples.
using HopelessTime = std::function<std::optional<double>(uint32_t position)>;

// What a search needs from the run.
struct SearchServices {
  std::function<void(const std::vector<PointIndex>&)> add_points;
  std::function<void(const HopelessTime&)> measure_new_points;
  std::function<void(PointIndex problem)> hold_final;
  std::function<void(const std::string&)> progress, notice;
};

// No point of a problem could be found, though it may have some.
struct SearchStuck : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws SearchStuck, and whatever the services throw.
void run_search(const Sweep& sweep, const std::vector<Outcome>& outcomes, Contest& contest,
                const SearchServices& services);

}  // namespace runner
