#pragma once

#include <optional>
#include <span>
#include <vector>

namespace runner {

struct Interval {
  double low = 0;
  double high = 0;
};

// How finely a clock tells times, however many samples there are.
struct Resolution {
  double tick = 0;
  double bias = 0;  // how far all the samples of one process may lie to either side of another's
};

// With fewer, even the whole range of the samples holds the median less than 95% of the time.
constexpr size_t fewest_samples_for_interval = 6;

// `values` isn't empty.
double median(std::span<const double> values);

// The samples' mean, if it is far from their median even without the `ignored` slowest. Far is by a quarter, and by
// more than a clock's own modes lie apart.
std::optional<double> distant_mean(std::span<const double> samples_us, size_t ignored);

// So many slow samples may be the host's hiccups. More are a mode of the steps' own.
constexpr size_t most_stray_samples = 2;

// The median's 95% interval, from ranks alone. Neighbouring samples are correlated, so the ranks are those of the
// medians of consecutive blocks. It holds the median of all samples, is at least a tick wide, and reaches the bias on
// both sides.
std::optional<Interval> median_interval(std::span<const double> samples, Resolution resolution);

}  // namespace runner
