// Finds which steps must follow which because they touch the same bytes, and where nothing makes them: the races.
#pragma once

#include "runner/schedule/accesses.hpp"
#include "runner/schedule/order.hpp"

namespace runner {

// Two steps that touch the same bytes, at least one of them writing, in an order that CUDA doesn't promise.
struct Race {
  size_t earlier = 0;
  size_t later = 0;
  Access first, second;
  bool ordered_in_practice = false;
};

// A step that overwrites bytes which a step in another stream had to read first.
struct Reuse {
  size_t reader = 0;
  size_t writer = 0;
  size_t buffer = 0;
};

// Both orders of a list of steps.
struct StepOrder {
  // Empty if the steps are too many.
  static std::optional<StepOrder> of(const Plan& plan, const Operations& steps);

  [[nodiscard]] bool is_promised(size_t earlier, size_t later) const {
    return (promised ? *promised : observed).before(earlier, later);
  }

  Precedence observed;
  std::optional<Precedence> promised;  // empty if it is the same
};

struct Dependencies {
  StepOrder order;
  // For each step, the earlier steps that touch the same bytes, one of the two writing, and that it does follow.
  Edges data;
  // Those of them whose results it needs. The others are in its way only because they use the same memory.
  Edges flow;
  std::vector<Reuse> reuses;
  // One for each pair of steps in the file, where it is certain.
  std::vector<Race> races;
};

// Empty if the steps are so many and so tangled that it would take long.
std::optional<Dependencies> dependencies_of(const Plan& plan, const Operations& steps);

}  // namespace runner
