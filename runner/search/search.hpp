// Chooses which points of a large space to measure next. The caller asks for a round of points, measures them, and
// tells the results. It is pure: the same seed and the same calls give the same points.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runner/space/domain.hpp"

namespace runner {

// One axis, as the search sees it.
struct Dimension {
  uint32_t size = 0;
  // For each of the axis's parameters that is a number, its value in each row. A shape gives one list for each of its
  // extents. Empty if the values are words, which have no order.
  std::vector<std::vector<double>> numbers;
};

class Search {
 public:
  Search(const std::vector<Dimension>& dimensions, uint64_t seed);
  Search(Search&& other) noexcept;
  Search& operator=(Search&& other) noexcept;
  ~Search();

  // Starts the next problem, whose costs may be on another scale. What was told of earlier problems guides it.
  // It comes before the first ask() or tell(), and the domain has the dimensions' sizes.
  void begin(Domain domain);

  // Up to `count` allowed choices that haven't been asked for or told in this problem. There are fewer only if no more
  // can be found.
  std::vector<Choice> ask(size_t count);

  // The cost of a choice, which needn't have been asked for. Lower is better. It is empty if the point failed. Costs
  // are usually all positive, such as times, or all negative, such as negated rates, but may be any finite numbers.
  // Telling a choice again replaces its cost.
  void tell(const Choice& choice, std::optional<double> cost);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace runner
