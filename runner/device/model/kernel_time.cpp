#include "runner/device/model/kernel_time.hpp"

#include <algorithm>
#include <cmath>

#include "runner/device/occupancy.hpp"
#include "runner/plan/builtins.hpp"
#include "runner/schedule/accesses.hpp"

namespace runner {
namespace {

// The work that a built-in kernel's arguments ask for.
struct Work {
  double active = 1;  // the fraction of its blocks that have an element below `n`
  double bytes = 0;
  double rounds = 0;
  double seconds = 0;
};

Work builtin_work(const Launch& launch) {
  Work work;
  const auto coverage = coverage_of(launch);
  const double covered = coverage ? static_cast<double>(coverage->covered) : 0;
  if (coverage)
    work.active = std::ceil(covered / static_cast<double>(launch.block[0])) / static_cast<double>(launch.grid[0]);
  const std::vector<FormalParameter>& parameters = find_builtin(launch.kernel.name, false)->parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const FormalParameter& parameter = parameters[i];
    const Argument& argument = launch.kernel.arguments[i];
    if (parameter.extent == FormalParameter::Extent::n)
      work.bytes += covered * static_cast<double>(traits_of(parameter.type).size);
    if (parameter.name == "seconds") work.seconds = std::max(std::get<double>(argument), 0.0);
    if (parameter.name == "rounds" || parameter.name == "hops") work.rounds = std::max(std::get<int32_t>(argument), 0);
  }
  return work;
}

// The time of one round with this many warps on an SM, interpolated linearly between the calibrated counts.
double round_ns_with(const RoundTimes& times, double warps) {
  size_t upper = 1;
  while (upper + 1 < times.size() && static_cast<double>(calibrated_warps.at(upper)) < warps) ++upper;
  const auto lower_warps = static_cast<double>(calibrated_warps.at(upper - 1));
  return std::lerp(times.at(upper - 1), times.at(upper), std::max(warps - lower_warps, 0.0) / lower_warps);
}

}  // namespace

KernelTime builtin_time(const Plan& plan, const Launch& launch, const Model& model) {
  const DeviceInfo& gpu = model.device;
  const Work work = builtin_work(launch);
  const double blocks = volume(launch.grid);
  const double moving_us = work.bytes / model.kernel_gb_per_s / 1e3;
  KernelTime time{
      std::max({blocks / model.blocks_per_us, std::ceil(waves_of(plan, launch, gpu)) * work.seconds * 1e6, moving_us})};
  double throughput_us = moving_us;

  if (const auto times = model.round_ns.find(launch.kernel.name); times != model.round_ns.end()) {
    const double warps = std::ceil(volume(launch.block) / static_cast<double>(gpu.warp_size));
    const auto resident = static_cast<double>(std::max<int64_t>(residency(launch, {}, gpu).blocks_per_sm, 1));
    const double per_sm = blocks * work.active / static_cast<double>(gpu.sms);
    // The busiest SM sets the time.
    const double last_wave = std::fmod(std::ceil(per_sm), resident);
    const double round_ns = std::floor(std::ceil(per_sm) / resident) * round_ns_with(times->second, resident * warps) +
                            (last_wave > 0 ? round_ns_with(times->second, last_wave * warps) : 0);
    time.busy_us = std::max(time.busy_us, work.rounds * round_ns / 1e3);
    throughput_us = std::max(throughput_us, work.rounds * per_sm * warps * times->second.back() /
                                                static_cast<double>(calibrated_warps.back()) / 1e3);
  }
  time.load = std::min(throughput_us / (model.kernel_us + time.busy_us), 1.0);
  return time;
}

}  // namespace runner
