// Whether a pass from fresh state takes clearly another time than one from the state that earlier passes left.
#pragma once

#include <functional>
#include <optional>

namespace runner {

// Takes a sample, and returns its time.
using TakeSample = std::function<double()>;

// The median from fresh state, if it differs. `usual_us` is the median of the point's own samples. Where nothing
// differs, this takes one sample. Otherwise it takes both kinds in turns, for about `seconds`.
std::optional<double> differing_fresh_time(const TakeSample& kept, const TakeSample& fresh, double usual_us,
                                           double seconds);

}  // namespace runner
