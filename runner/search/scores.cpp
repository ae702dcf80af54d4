// Scores costs by how far they lie behind the best.
#include "runner/search/scores.hpp"

#include <algorithm>
#include <cmath>

namespace runner {
namespace {

// How far each of the sorted costs is behind the first: by ratio if they all have one sign, or else by difference.
std::vector<double> gaps_to_best(const std::vector<double>& costs) {
  const bool one_sign = costs.front() > 0 || costs.back() < 0;
  const auto place = [&](double cost) {
    return one_sign ? std::copysign(1.0, cost) * std::log(std::abs(cost)) : cost / 2;
  };
  std::vector<double> gaps;
  gaps.reserve(costs.size());
  for (const double cost : costs) gaps.push_back(place(cost) - place(costs.front()));
  return gaps;
}

}  // namespace

std::vector<ScoredChoice> score_costs(std::vector<ToldCost> told) {
  std::ranges::stable_sort(told, {}, [](const ToldCost& point) { return point.cost.value_or(HUGE_VAL); });
  std::vector<double> costs;
  std::vector<ScoredChoice> points;
  for (ToldCost& point : told) {
    if (point.cost) costs.push_back(*point.cost);
    points.push_back({std::move(point.choice), 1, !point.cost});
  }
  if (costs.empty()) return points;
  const std::vector<double> gaps = gaps_to_best(costs);
  const auto behind = std::ranges::upper_bound(gaps, 0.0);
  const double typical = behind == gaps.end() ? 1 : behind[(gaps.end() - behind) / 2];
  for (size_t i = 0; i < gaps.size(); ++i) {
    const double u = gaps[i] / (typical);
    points[i].score = static_cast<float>(1 - std::exp(-u));
  }
  for (size_t i = gaps.size(); i < points.size(); ++i)
    points[i].score = gaps.back() > 0 ? points[gaps.size() - 1].score : 1;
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
