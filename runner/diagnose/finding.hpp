#pragma once

#include <optional>
#include <string>

namespace runner {

struct Finding {
  std::string code;
  int line = 0;  // of the step; 0 if it concerns the whole point
  std::string message, remedy;
  std::optional<double> cost_us = std::nullopt;  // the time that went into what it names
};

}  // namespace runner
