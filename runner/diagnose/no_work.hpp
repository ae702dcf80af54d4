#pragma once

#include <functional>

#include "runner/diagnose/finding.hpp"
#include "runner/planner/sweep.hpp"

namespace runner {

// Points whose one call of the user's code takes no longer than with a hundredth of an argument, all else being equal.
// `time_us` gives the time at a position, if it has one.
std::vector<std::pair<uint32_t, Finding>> find_missing_work(
    const Sweep& sweep, int64_t sms, const std::function<std::optional<double>(uint32_t)>& time_us);

}  // namespace runner
