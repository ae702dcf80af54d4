#pragma once

#include <vector>

#include "runner/plan/plan.hpp"

namespace runner {

// Bytes that a step reads or writes.
struct Access {
  // Past the plan's buffers, the variables of one of its modules.
  size_t buffer = 0;
  int64_t begin = 0;
  int64_t end = 0;
  bool writes = false;
  // Of the user's code only the start is known. The end is then a guess: where the same step's next pointer starts.
  bool exact = true;
  // For a pointer in a struct or a variable, `const` isn't known either, and `writes` is only assumed.
  bool assumed = false;
  // What the instructions may do. `writes` goes by `const` instead, which is what the author meant.
  PointerUse use{};

  auto operator<=>(const Access&) const = default;
};

// For each step. A graph's launch has those of all its steps.
std::vector<std::vector<Access>> accesses_of(const Plan& plan, const Operations& steps);

// The elements that a built-in with an `n` is asked for, and those that it has threads for.
struct Coverage {
  int64_t n = 0;
  int64_t covered = 0;
};
std::optional<Coverage> coverage_of(const Launch& launch);

}  // namespace runner
