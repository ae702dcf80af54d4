#pragma once

#include <optional>
#include <string>

#include "runner/support/text.hpp"

namespace runner {

struct Finding {
  std::string code;
  int line = 0;  // of the step; 0 if it concerns the whole point
  std::string message, remedy;
  std::optional<double> cost_us = std::nullopt;  // the time that went into what it names
};

// Every code that a rule can give. docs/findings.md describes them.
const Words& finding_codes();

// Whether a finding with this code puts the point's time itself in doubt, instead of saying why that time is long.
bool casts_doubt(std::string_view code);

}  // namespace runner
