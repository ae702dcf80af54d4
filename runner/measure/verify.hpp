// Both functions make one pass from fresh fills, and throw PointError.
#pragma once

#include "runner/device/device.hpp"

namespace runner {

// The status is `wrong` if a check fails. No check may still refer to another point. Returns the checked
// buffers that still equal their fills.
Words verify(Device& device, const Plan& plan);

// Writes the rest of a buffer to a file, for other points to be compared with.
void save_output(Device& device, const Plan& plan, const Address& from, const std::string& path);

}  // namespace runner
