#include "runner/schedule/placement.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "runner/schedule/order.hpp"

namespace runner {
namespace {

// How much of an engine is in use over time.
class Load {
 public:
  // Takes `share` for `duration`, as early as possible from `ready` on, and returns the start.
  double take(double ready, double duration, double share) {
    double start = ready;
    for (auto piece = std::prev(from_.upper_bound(ready)); piece != from_.end() && piece->first < start + duration;
         ++piece) {
      if (piece->second + share > 1 + slack) start = std::next(piece)->first;
    }
    const auto first = split_at(start);
    const auto last = split_at(start + duration);
    for (auto piece = first; piece != last; ++piece) piece->second += share;
    if (first != last && first != from_.begin() && std::abs(std::prev(first)->second - first->second) < slack) {
      from_.erase(first);
    }
    return start;
  }

 private:
  using Pieces = std::map<double, double>;
  static constexpr double slack = 1e-9;

  Pieces::iterator split_at(double time) {
    return from_.emplace(time, std::prev(from_.upper_bound(time))->second).first;
  }

  // The last piece is always idle.
  Pieces from_{{0.0, 0.0}};
};

}  // namespace

std::vector<Placement> place(const Plan& plan, const Operations& steps, const std::vector<Cost>& costs,
                             int64_t copy_engines) {
  const auto waits_for = predecessors(plan, steps);
  std::map<Engine, Load> loads;
  std::vector<Placement> placements;
  placements.reserve(costs.size());
  double host_us = 0;
  for (size_t step = 0; step < costs.size(); ++step) {
    const Cost& cost = costs[step];
    host_us += cost.issue_us;
    double start_us = host_us + cost.latency_us;
    for (const size_t earlier : waits_for[step]) start_us = std::max(start_us, placements[earlier].end_us);
    const Engine engine = cost.engine == Engine::download && copy_engines < 2 ? Engine::upload : cost.engine;
    if (engine != Engine::none) start_us = loads[engine].take(start_us, cost.duration_us, cost.share);
    const double end_us = start_us + cost.duration_us;
    // A wait for what is done already has nothing to wake up from.
    if (cost.holds_host && end_us > host_us) host_us = end_us + cost.return_us;
    placements.push_back({start_us, end_us, host_us});
  }
  return placements;
}

}  // namespace runner
