#include "runner/device/device.hpp"

#include <fmt/format.h>

namespace runner {

void describe_as_planned(const Plan& plan, const Operation::Action& action, DeviceWork& work) {
  work.kind = DeviceWork::Kind::kernel;
  work.grid = work.block = {};
  work.direction = DeviceWork::Direction::none;
  if (const auto* launch = std::get_if<Launch>(&action)) {
    work.name = launch->kernel.name;
    work.grid = launch->grid;
    work.block = launch->block;
    if (const double bytes = launch->kernel.bytes; bytes > 0 && bytes < 0x1p63)
      work.bytes = static_cast<int64_t>(bytes);
  } else if (const auto* copy = std::get_if<Copy>(&action)) {
    const Buffer& from = plan.buffers[copy->from.buffer];
    const Buffer& to = plan.buffers[copy->to.buffer];
    work.kind = DeviceWork::Kind::copy;
    work.name = fmt::format("{} -> {}", from.name, to.name);
    work.bytes = copy->bytes;
    if (crosses_bus(plan, *copy))
      work.direction = to.memory == Memory::device ? DeviceWork::Direction::upload : DeviceWork::Direction::download;
  } else {
    const auto& set = std::get<Set>(action);
    work.kind = DeviceWork::Kind::set;
    work.name = plan.buffers[set.target.buffer].name;
    work.bytes = set.bytes;
  }
}

}  // namespace runner
