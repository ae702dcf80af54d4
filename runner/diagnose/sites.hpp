#pragma once

#include "runner/diagnose/evidence.hpp"

namespace runner {

// The launches that one step of the file makes with one shape.
struct Site {
  const Operation* operation = nullptr;
  int64_t launches = 0;
  double traced_us = 0;
  double alone_us = 0;  // with no other kernel running
};

// Those among the timed steps, with their times if there is a trace.
std::vector<Site> launch_sites(const Evidence& evidence);

}  // namespace runner
