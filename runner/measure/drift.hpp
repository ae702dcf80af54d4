// Detects steps whose time depends on what earlier passes left behind, such as an in-place sort. It compares passes
// from fresh state (as `setup` left it) with passes from kept state.
#pragma once

#include <functional>
#include <optional>

namespace runner {

// Takes a sample, and returns its time.
using TakeSample = std::function<double()>;

// The median time from fresh state, if it clearly differs from the time from kept state; otherwise empty. `usual_us` is
// the median of the point's own samples. If the first fresh sample is close to that, no more are taken. Otherwise the
// two kinds alternate for up to about `seconds`.
std::optional<double> differing_fresh_time(const TakeSample& kept, const TakeSample& fresh, double usual_us,
                                           double seconds);

}  // namespace runner
