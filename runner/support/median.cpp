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

}  // namespace runner
