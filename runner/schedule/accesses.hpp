// Which bytes of which buffers each step reads and writes.
#pragma once

#include <vector>

#include "runner/plan/plan.hpp"

namespace runner {

// Bytes that a step reads or writes.
struct Access {
  // An index into the plan's buffers. The numbers after those stand for the variables of each of its modules.
  size_t buffer = 0;
  int64_t begin = 0;
  int64_t end = 0;
  bool writes = false;
  // False for the user's code, of which only the start is known. The end is then guessed to be where the same step's
  // pointer starts in its next turn.
  bool exact = true;
  // For a pointer in a struct or a variable, `const` isn't known either, and `writes` is only assumed.
  bool assumed = false;
  // What the instructions may do. `writes` goes by `const` instead, which is what the author meant.
  PointerUse use{};
  // For a strided copy of many rows: it touches only `width` bytes in every `pitch`. It isn't `exact` then.
  int64_t width = 0;
  int64_t pitch = 0;

  // Whether it is known just which bytes it touches.
  [[nodiscard]] bool is_known() const { return exact || pitch > 0; }

  auto operator<=>(const Access&) const = default;
};

// Whether two accesses to one buffer have a byte in common.
bool overlap(const Access& one, const Access& other);

// The accesses of each step. A graph's launch has those of all the graph's steps.
std::vector<std::vector<Access>> accesses_of(const Plan& plan, const Operations& steps);

// For a built-in kernel with an argument `n`: the elements that it is asked for, and those that it has threads for.
struct Coverage {
  int64_t n = 0;
  int64_t covered = 0;
};
std::optional<Coverage> coverage_of(const Launch& launch);

}  // namespace runner
