#pragma once

#include <optional>
#include <span>
#include <vector>

namespace runner {

struct Interval {
  double low = 0;
  double high = 0;
};

// With fewer, even the whole range of the samples holds the median less than 95% of the time.
constexpr size_t fewest_samples_for_interval = 6;

// `values` isn't empty.
double median(std::span<const double> values);

// The median's 95% interval, from ranks alone. Neighbouring samples are correlated, so the ranks are those of the
// medians of consecutive blocks. It holds the median of all samples, and is at least one `tick` wide.
std::optional<Interval> median_interval(std::span<const double> samples, double tick);

}  // namespace runner
