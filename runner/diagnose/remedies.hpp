#pragma once

#include <string_view>

#include "runner/device/device_info.hpp"

namespace runner {

// Whether findings of this kind can have one that takes no judgement.
bool has_remedy(std::string_view code);

// The plan with the remedy of a finding applied, if that takes no judgement. It has the same buffers, and steps that
// share data keep their order.
std::optional<Plan> with_remedy(const Plan& plan, std::string_view code, int line, const DeviceInfo& device);

}  // namespace runner
