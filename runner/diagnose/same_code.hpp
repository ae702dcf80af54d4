#pragma once

#include <vector>

#include "runner/diagnose/finding.hpp"
#include "runner/planner/sweep.hpp"

namespace runner {

// Axes that reach the compiler, and whose values all compile to the same machine code.
class SameCode {
 public:
  explicit SameCode(const Sweep& sweep);

  [[nodiscard]] std::vector<Finding> at(size_t position) const;

 private:
  const Sweep& sweep_;
  std::vector<std::pair<size_t, Finding>> by_declaration_;
};

}  // namespace runner
