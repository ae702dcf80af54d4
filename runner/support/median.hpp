// The median of some numbers.
#pragma once

#include <span>

namespace runner {

// `values` must not be empty.
double median(std::span<const double> values);

}  // namespace runner
