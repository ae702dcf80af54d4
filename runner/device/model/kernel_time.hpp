#pragma once

#include "runner/device/model/model.hpp"

namespace runner {

struct KernelTime {
  double busy_us = 0;  // on top of an empty kernel's
  double load = 0;     // as in Cost
};

// The slowest of starting its blocks, moving its bytes, and its waves of blocks in turn.
KernelTime builtin_time(const Plan& plan, const Launch& launch, const Model& model);

}  // namespace runner
