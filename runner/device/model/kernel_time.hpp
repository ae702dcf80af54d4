// Predicts the duration of a built-in kernel from a model's figures.
#pragma once

#include "runner/device/model/model.hpp"

namespace runner {

struct KernelTime {
  double busy_us = 0;  // the time beyond that of an empty kernel
  double load = 0;     // the fraction of the GPU's throughput that it uses, as in Cost
};

// The time is the longest of three: starting the blocks, moving the bytes, and running the waves of blocks in turn.
KernelTime builtin_time(const Plan& plan, const Launch& launch, const Model& model);

}  // namespace runner
