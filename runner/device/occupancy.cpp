#include "runner/device/occupancy.hpp"

#include <algorithm>
#include <set>

namespace runner {
namespace {

int64_t rounded_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

int64_t lanes_of(const Extents& block, const DeviceInfo& device) {
  return rounded_up(static_cast<int64_t>(volume(block)), device.warp_size);
}

}  // namespace

CodeFacts facts_of(const Plan& plan, const RoutineCall& invoked) {
  if (invoked.own) return plan.code.at(*invoked.own).routine.facts;
  CodeFacts facts;
  const bool works = has_data(invoked);
  facts.ignores_thread_index = facts.ignores_block_index = {false, works, works};
  facts.only_plain_arithmetic = facts.computes_in_f32 = true;
  return facts;
}

// A warp gets its registers 256 at a time, from one quarter of the SM. A block gets shared memory 128 bytes at a time,
// and the system takes its share of each.
Residency residency(const Launch& launch, const CodeFacts& code, const DeviceInfo& device) {
  const int64_t lanes = lanes_of(launch.block, device);
  Residency room{device.max_threads_per_sm / lanes, Residency::Limit::threads};
  const auto consider = [&](int64_t blocks, Residency::Limit limit) {
    if (blocks < room.blocks_per_sm) room = {blocks, limit};
  };
  consider(device.max_blocks_per_sm, Residency::Limit::blocks);
  if (code.registers > 0) {
    const int64_t warps = device.registers_per_sm / 4 / rounded_up(code.registers * device.warp_size, 256) * 4;
    consider(warps * device.warp_size / lanes, Residency::Limit::registers);
  }
  const int64_t reserved = std::max<int64_t>(device.shared_bytes_per_sm - device.max_shared_bytes_per_block, 0);
  if (const int64_t shared = code.shared_bytes + launch.shared_bytes; shared > 0) {
    consider(device.shared_bytes_per_sm / rounded_up(shared + reserved, 128), Residency::Limit::shared_memory);
  }
  return room;
}

double waves_of(const Plan& plan, const Launch& launch, const DeviceInfo& device) {
  const int64_t per_sm = residency(launch, facts_of(plan, launch.kernel), device).blocks_per_sm;
  return volume(launch.grid) / static_cast<double>(device.sms * std::max<int64_t>(per_sm, 1));
}

double share_of(const Plan& plan, const Launch& launch, const DeviceInfo& device) {
  if (waves_of(plan, launch, device) > 1) return 1;
  const CodeFacts code = facts_of(plan, launch.kernel);
  const int64_t lanes = lanes_of(launch.block, device);
  const auto part = [](int64_t taken, int64_t room) { return static_cast<double>(taken) / static_cast<double>(room); };
  const double of_one_sm = std::max({part(1, device.max_blocks_per_sm), part(lanes, device.max_threads_per_sm),
                                     part(lanes * code.registers, device.registers_per_sm),
                                     part(code.shared_bytes + launch.shared_bytes, device.shared_bytes_per_sm)});
  return std::clamp(of_one_sm * volume(launch.grid) / static_cast<double>(device.sms), 1.0 / 128, 1.0);
}

double occupancy_of(int64_t blocks_per_sm, const Extents& block, const DeviceInfo& device) {
  return static_cast<double>(blocks_per_sm * lanes_of(block, device)) / static_cast<double>(device.max_threads_per_sm);
}

std::vector<CodeUse> code_uses(const Plan& plan, const DeviceInfo& device) {
  std::vector<CodeUse> uses;
  if (!plan.failure.empty()) return uses;
  const bool fits = !limit_exceeded(plan, device);
  std::set<std::tuple<std::string_view, Extents, int64_t>> seen;
  for_each_timed(plan, [&](const Operation& operation) {
    const RoutineCall* invoked = routine_call_of(operation.action);
    const auto* launch = std::get_if<Launch>(&operation.action);
    if (invoked == nullptr || (launch == nullptr && !invoked->own)) return;
    if (!seen.emplace(invoked->name, launch != nullptr ? launch->block : Extents(),
                      launch != nullptr ? launch->shared_bytes : 0)
             .second)
      return;
    CodeUse& use = uses.emplace_back(
        CodeUse{invoked->name, invoked->name, "", facts_of(plan, *invoked), std::nullopt, std::nullopt});
    if (invoked->own) {
      const OwnCode& code = plan.code.at(*invoked->own);
      use.source_name = code.routine.signature.name;
      use.compiler = plan.modules[code.module].compiler;
    }
    if (launch != nullptr) use.launch = *launch;
    if (launch != nullptr && fits)
      use.occupancy = occupancy_of(residency(*launch, use.facts, device).blocks_per_sm, launch->block, device);
  });
  return uses;
}

}  // namespace runner
