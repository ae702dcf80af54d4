#include "runner/run/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "runner/measure/statistics.hpp"

namespace runner {
namespace {

template <class Figure>
double median_of(std::span<const Estimate> estimates, const Figure& figure) {
  std::vector<double> values(estimates.size());
  std::ranges::transform(estimates, values.begin(), figure);
  return median(values);
}

// Empty unless the values all have one sign.
std::optional<Estimate> geometric_mean(const std::vector<Estimate>& estimates) {
  if (estimates.size() == 1) return estimates[0];
  const double sign = std::ranges::min(estimates, {}, &Estimate::value).value < 0 ? -1 : 1;
  if (sign < 0 && std::ranges::max(estimates, {}, &Estimate::value).value > 0) return std::nullopt;
  const auto mean = [&](double Estimate::* figure) {
    double sum = 0;
    for (const Estimate& estimate : estimates) sum += std::log(std::max(sign * (estimate.*figure), 0.0));
    return sign * std::exp(sum / static_cast<double>(estimates.size()));
  };
  return Estimate{mean(&Estimate::value), mean(&Estimate::low), mean(&Estimate::high)};
}

std::optional<Estimate> estimate_of(const Standing& standing, std::span<const Entrant> entrants, size_t settings) {
  std::map<uint64_t, std::vector<Estimate>> replicates;
  for (const size_t member : standing.members) {
    const Entrant& entrant = entrants[member];
    if (!entrant.estimate) return std::nullopt;
    replicates[entrant.setting].push_back(*entrant.estimate);
  }
  if (replicates.size() < settings) return std::nullopt;
  std::vector<Estimate> by_setting;
  by_setting.reserve(settings);
  for (const auto& [setting, repeats] : replicates) by_setting.push_back(pooled(repeats));
  return geometric_mean(by_setting);
}

}  // namespace

Estimate pooled(std::span<const Estimate> repeats) {
  const double value = median_of(repeats, &Estimate::value);
  // For normal scatter, three median deviations are two standard ones. One stray repeat doesn't widen them.
  const double scatter = 3 * median_of(repeats, [&](const Estimate& one) { return std::abs(one.value - value); }) /
                         std::sqrt(static_cast<double>(repeats.size()));
  return {value, std::min(median_of(repeats, &Estimate::low), value - scatter),
          std::max(median_of(repeats, &Estimate::high), value + scatter)};
}

bool is_clearly_worse(const Estimate& one, const Estimate& other, bool maximizes, double margin) {
  constexpr double rounding = 1e-12;
  const double gap = maximizes ? other.low - one.high : one.low - other.high;
  return gap > (margin + rounding) * std::abs(other.value);
}

std::vector<Standing> rank(std::span<const Entrant> entrants, bool maximizes) {
  std::vector<Standing> standings;
  std::map<uint64_t, size_t> place_of_candidate;
  std::set<uint64_t> settings;
  for (size_t i = 0; i < entrants.size(); ++i) {
    const auto [place, added] = place_of_candidate.try_emplace(entrants[i].candidate, standings.size());
    if (added) standings.push_back({{}, std::nullopt, true});
    Standing& standing = standings[place->second];
    standing.members.push_back(i);
    standing.confirmed = standing.confirmed && entrants[i].confirmed;
    settings.insert(entrants[i].setting);
  }
  for (Standing& standing : standings) standing.estimate = estimate_of(standing, entrants, settings.size());
  std::ranges::stable_sort(standings, {}, [&](const Standing& standing) {
    if (!standing.estimate) return HUGE_VAL;
    return maximizes ? -standing.estimate->value : standing.estimate->value;
  });
  return standings;
}

void name_winner(std::vector<Standing>& standings, bool maximizes) {
  // Closer than this, two kernels change places from one process to the next.
  constexpr double least_clear_difference = 0.005;
  const auto confirmed =
      std::ranges::find_if(standings, [](const Standing& standing) { return standing.confirmed && standing.estimate; });
  if (confirmed != standings.end()) std::rotate(standings.begin(), confirmed, confirmed + 1);
  const std::optional<Estimate> best = standings.empty() ? std::nullopt : standings[0].estimate;
  if (!best) return;
  const double margin = best->low < best->high ? least_clear_difference : 0;
  for (Standing& other : std::span(standings).subspan(1))
    other.tied = other.estimate && !is_clearly_worse(*other.estimate, *best, maximizes, margin);
}

}  // namespace runner
