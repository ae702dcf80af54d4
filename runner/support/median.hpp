// The median of some numbers.
#pragma once

#include <cstdint>
#include <span>

namespace runner {

// `values` must not be empty.
double median(std::span<const double> values);

// How far off the median may be, as a share of it, if it has too few samples for a confidence interval.
double assumed_reach(int64_t samples, double least, double median);

}  // namespace runner
