// Both functions make one pass from fresh fills, and throw PointError.
#pragma once

#include "runner/device/device.hpp"

namespace runner {

// What makes checks that passed prove little.
struct Verified {
  Words untouched;  // the checked buffers that still equal their fills
  // The checks whose tolerance would pass a buffer of zeros, by their place in the file's `verify`, each with the
  // largest expected value.
  std::map<size_t, double> passing_zeros;
};

// The status is `wrong` if a check fails. No check may still refer to another point.
Verified verify(Device& device, const Plan& plan);

// Writes the rest of a buffer to a file, for other points to be compared with.
void save_output(Device& device, const Plan& plan, const Address& from, const std::string& path);

}  // namespace runner
