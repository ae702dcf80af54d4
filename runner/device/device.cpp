#include "runner/device/device.hpp"

#include <fmt/format.h>

namespace runner {

DeviceWork work_of(const Plan& plan, const Operation::Action& action) {
  if (const auto* launch = std::get_if<Launch>(&action)) {
    const double bytes = launch->kernel.bytes;
    return {DeviceWork::Kind::kernel, launch->kernel.name, launch->grid, launch->block,
            bytes > 0 && bytes < 0x1p63 ? std::optional(static_cast<int64_t>(bytes)) : std::nullopt};
  }
  if (const auto* copy = std::get_if<Copy>(&action)) {
    return {DeviceWork::Kind::copy,
            fmt::format("{} -> {}", plan.buffers[copy->from.buffer].name, plan.buffers[copy->to.buffer].name),
            {},
            {},
            copy->bytes};
  }
  const auto& set = std::get<Set>(action);
  return {DeviceWork::Kind::set, plan.buffers[set.target.buffer].name, {}, {}, set.bytes};
}

}  // namespace runner
