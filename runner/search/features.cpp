// An axis is seen as the order of its numbers, as how round they are in binary, and as rows that may each be special.
#include "runner/search/features.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace runner {
namespace {

// The usual weight of each view. With a weight of w, a change from one end to the other leaves exp(-w) of a likeness.
constexpr float order_weight = 0.375F;
constexpr float roundness_weight = 0.07F;
constexpr float numbered_row_weight = 0.04F;
constexpr float unordered_row_weight = 0.15F;
// With many axes, each must matter less, or no two choices would be alike.
constexpr float most_total_weight = 4.5F;

// Scales to the range from 0 to 1. Empty if the values are all the same.
std::vector<float> unit_levels(const std::vector<double>& values) {
  const auto [low, high] = std::ranges::minmax(values);
  std::vector<float> levels;
  if (low == high) return levels;
  for (const double value : values) levels.push_back(static_cast<float>((value - low) / (high - low)));
  return levels;
}

// Sizes and counts act by their ratios, so positive numbers are placed by their logarithms. Others go by their ranks.
std::vector<float> order_levels(std::vector<double> numbers) {
  if (std::ranges::all_of(numbers, [](double number) { return number > 0 && std::isfinite(number); })) {
    for (double& number : numbers) number = std::log(number);
    return unit_levels(numbers);
  }
  std::ranges::replace_if(numbers, [](double number) { return std::isnan(number); }, 0.0);
  std::vector<double> distinct = numbers;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  for (double& number : numbers)
    number = static_cast<double>(std::ranges::lower_bound(distinct, number) - distinct.begin());
  return unit_levels(numbers);
}

// Empty unless all the numbers are whole and not negative.
std::vector<float> whole_number_levels(std::vector<double> numbers, int (*property)(uint64_t)) {
  for (double& number : numbers) {
    if (number < 0 || number > 1e18 || number != std::floor(number)) return {};
    number = property(static_cast<uint64_t>(number));
  }
  return unit_levels(numbers);
}

int factors_of_two(uint64_t number) { return number == 0 ? 0 : std::countr_zero(number); }
int is_power_of_two(uint64_t number) { return std::popcount(number) <= 1 ? 1 : 0; }

std::vector<Feature> features_of_axis(size_t index, const Dimension& dimension) {
  std::vector<Feature> features;
  const auto add = [&](std::vector<float> levels, float usual_weight) {
    const auto repeats = [&](const Feature& feature) {
      return std::ranges::equal(feature.levels, levels, [](float a, float b) { return std::abs(a - b) < 1e-4F; });
    };
    if (!levels.empty() && std::ranges::none_of(features, repeats))
      features.push_back({index, std::move(levels), usual_weight});
  };
  if (dimension.size > 2) {
    for (const auto& numbers : dimension.numbers) {
      add(order_levels(numbers), order_weight);
      add(whole_number_levels(numbers, factors_of_two), roundness_weight);
      add(whole_number_levels(numbers, is_power_of_two), roundness_weight);
    }
  }
  std::vector<float> rows(dimension.size);
  std::iota(rows.begin(), rows.end(), 0.0F);
  add(std::move(rows), features.empty() ? unordered_row_weight : numbered_row_weight);
  return features;
}

}  // namespace

std::vector<Feature> features_of(const std::vector<Dimension>& dimensions) {
  std::vector<Feature> features;
  for (size_t i = 0; i < dimensions.size(); ++i)
    if (dimensions[i].size > 1) std::ranges::move(features_of_axis(i, dimensions[i]), std::back_inserter(features));
  float total = 0;
  for (const Feature& feature : features) total += feature.usual_weight;
  for (Feature& feature : features) feature.usual_weight *= std::min(1.0F, most_total_weight / total);
  return features;
}

}  // namespace runner
