#include "runner/measure/drift.hpp"

#include <algorithm>
#include <cmath>

#include "runner/measure/statistics.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner {
namespace {

// The floor of 0.5 µs is wider than the gap between the modes of a short launch's time.
bool are_alike(double one_us, double other_us) {
  return std::abs(one_us - other_us) <= std::max(0.03 * std::abs(other_us), 0.5);
}

// Whether at least 90% of all pairs, one value from each list, are in the same order.
bool lie_apart(const std::vector<double>& one, const std::vector<double>& other) {
  double below = 0;
  for (const double value : one)
    below += static_cast<double>(std::ranges::count_if(other, [&](double next) { return value < next; }));
  return std::abs(below / static_cast<double>(one.size() * other.size()) - 0.5) >= 0.4;
}

}  // namespace

std::optional<double> differing_fresh_time(const TakeSample& kept, const TakeSample& fresh, double usual_us,
                                           double seconds) {
  constexpr size_t most_rounds = 15;
  const Stopwatch stopwatch;
  std::vector<double> fresh_us{fresh()};
  if (are_alike(fresh_us[0], usual_us)) return std::nullopt;
  std::vector<double> kept_us{kept()};
  while (!are_alike(median(fresh_us), median(kept_us))) {
    if (fresh_us.size() == most_rounds || stopwatch.seconds() > seconds)
      return lie_apart(fresh_us, kept_us) ? std::optional(median(fresh_us)) : std::nullopt;
    // Alternate which kind goes first, so that steps whose time has a period of its own favour neither.
    const bool kept_first = fresh_us.size() % 2 == 1;
    if (kept_first) kept_us.push_back(kept());
    fresh_us.push_back(fresh());
    if (!kept_first) kept_us.push_back(kept());
  }
  return std::nullopt;
}

}  // namespace runner
