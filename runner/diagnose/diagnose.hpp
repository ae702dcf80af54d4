#pragma once

#include "runner/diagnose/rules.hpp"

namespace runner {

struct Diagnosis {
  Findings findings;  // one for each code and line
  std::optional<double> ideal_us;
  std::vector<Delay> delays;
};

// Every rule that looks at a single point.
Diagnosis diagnose(const Evidence& evidence);

}  // namespace runner
