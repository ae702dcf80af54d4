// Ranks costs, and thins out long lists of points.
#include "runner/search/scores.hpp"

#include <algorithm>
#include <cmath>

namespace runner {

std::vector<ScoredChoice> score_costs(std::vector<ToldCost> told) {
  std::ranges::stable_sort(told, {}, [](const ToldCost& point) { return point.cost.value_or(HUGE_VAL); });
  const auto successes = std::ranges::count_if(told, [](const ToldCost& point) { return point.cost.has_value(); });
  std::vector<ScoredChoice> points;
  size_t rank = 0;
  for (ToldCost& point : told) {
    if (point.cost != told[rank].cost) rank = points.size();
    // The root spreads the best ranks apart, so that the model spends its detail on them.
    const float score = point.cost ? std::sqrt((static_cast<float>(rank) + 0.5F) / static_cast<float>(successes)) : 1;
    points.push_back({std::move(point.choice), score, !point.cost});
  }
  return points;
}

std::vector<ScoredChoice> thin_out(std::vector<ScoredChoice> points, size_t count) {
  if (points.size() <= count) return points;
  const size_t best = count / 3;
  for (size_t i = best + 1; i < count; ++i)
    std::swap(points[i], points[best + (i - best) * (points.size() - best) / (count - best)]);
  points.resize(count);
  return points;
}

}  // namespace runner
