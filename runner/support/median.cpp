#include "runner/support/median.hpp"

#include <algorithm>
#include <vector>

namespace runner {

double median(std::span<const double> values) {
  std::vector<double> copy(values.begin(), values.end());
  const auto middle = copy.begin() + std::ssize(copy) / 2;
  std::ranges::nth_element(copy, middle);
  if (copy.size() % 2 == 1) return *middle;
  return (*std::max_element(copy.begin(), middle) + *middle) / 2;
}

double assumed_reach(int64_t samples, double least, double median) {
  // One or two samples show nothing of the noise. The least of three lies about a standard deviation below their
  // median.
  constexpr double unknown_noise = 0.5;
  return samples < 3 || median <= 0 ? unknown_noise : std::min(3 * (median - least) / median, unknown_noise);
}

}  // namespace runner
