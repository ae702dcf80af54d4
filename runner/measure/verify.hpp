// Checks a plan's output buffers for `verify`. Both functions run one pass from freshly filled buffers, and throw
// PointError.
#pragma once

#include "runner/device/device.hpp"

namespace runner {

// How closely the checks passed, and reasons why they may still prove little.
struct Verified {
  Words untouched;  // the checked buffers that still hold their fill values
  // The checks whose tolerance would also accept a buffer of zeros. It maps a check's index in the file's `verify` to
  // the largest expected magnitude.
  std::map<size_t, double> passing_zeros;
  std::optional<double> max_error;  // the largest absolute difference; empty if nothing was checked
};

// Runs the plan's checks, and throws PointError with the status `wrong` if one fails. Checks against other points must
// have been replaced with files already.
Verified verify(Device& device, const Plan& plan);

// Writes a buffer's output, from `from` to its end, to a file that other points can be compared with.
void save_output(Device& device, const Plan& plan, const Address& from, const std::string& path);

}  // namespace runner
