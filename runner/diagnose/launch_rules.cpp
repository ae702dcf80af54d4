#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "runner/diagnose/rules.hpp"
#include "runner/diagnose/sites.hpp"
#include "runner/plan/describe.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

class LaunchRules {
 public:
  LaunchRules(const Evidence& evidence, const Site& site, Findings& findings)
      : evidence_(evidence),
        gpu_(evidence.device),
        site_(site),
        launch_(std::get<Launch>(site.operation->action)),
        facts_(facts_of(evidence.plan, launch_.kernel)),
        blocks_(volume(launch_.grid)),
        findings_(findings) {}

  void partial_warp() const {
    const double threads = volume(launch_.block);
    const auto warp = static_cast<double>(gpu_.warp_size);
    const double warps = std::ceil(threads / warp);
    const double idle = 1 - threads / (warps * warp);
    if (idle < 0.15 || idle * warps * blocks_ < 8) return;
    add("partial_warp", idle,
        fmt::format("has blocks of {}, and a warp has {} lanes, so {} of the lanes are idle.",
                    counted(static_cast<int64_t>(threads), "thread"), warp, percent(idle)),
        fmt::format("Try a block of {}, or another multiple of {}.", warps * warp, warp));
  }

  void excess_threads() const {
    double repeats = 1;
    Words unread;
    for (size_t i = 1; i < 3; ++i) {
      const char axis = i == 1 ? 'y' : 'z';
      if (launch_.grid.at(i) > 1 && facts_.ignores_block_index.at(i)) {
        repeats *= static_cast<double>(launch_.grid.at(i));
        unread.push_back(fmt::format("blockIdx.{}", axis));
      }
      if (launch_.block.at(i) > 1 && facts_.ignores_thread_index.at(i)) {
        repeats *= static_cast<double>(launch_.block.at(i));
        unread.push_back(fmt::format("threadIdx.{}", axis));
      }
    }
    if (unread.empty()) return;
    add("excess_threads", 1 - 1 / repeats,
        fmt::format("has a grid of {} and blocks of {}, but never reads {}, so it does the same work {} times.",
                    describe(launch_.grid), describe(launch_.block), joined(unread, " or "), repeats),
        "Try 1 in that dimension: a grid counts blocks, not threads.");
  }

  void uncovered_elements() const {
    const auto [n, covered] = coverage_of(launch_).value_or(Coverage());
    if (covered == n) return;
    add("uncovered_elements", 0,
        fmt::format("has {} for n = {}, so it leaves out {}.", counted(covered, "thread"), n,
                    counted(n - covered, "element")),
        "Give 'threads' in place of 'grid', or round the blocks up with ceil_div(n, block).");
  }

  // A kernel of a few microseconds is all overhead, one that reaches outside device memory waits for the bus, and
  // other kernels may be using what this one leaves.
  [[nodiscard]] bool costs_time() const {
    const auto is_far = [&](const Address& address) {
      return evidence_.plan.buffers[address.buffer].memory != Memory::device;
    };
    if (std::ranges::any_of(addresses_in(site_.operation->action), is_far)) return false;
    const double whole_us = evidence_.whole_time_us().value_or(HUGE_VAL);
    return site_.alone_us >= 0.9 * site_.traced_us && site_.traced_us >= 0.25 * whole_us &&
           site_.traced_us >= 20 * static_cast<double>(site_.launches) && !nears_a_peak();
  }

  void small_grid() const {
    const auto sms = static_cast<double>(gpu_.sms);
    if (blocks_ > 0.75 * sms) return;
    add("small_grid", 1 - blocks_ / sms,
        fmt::format("has {}, so at least {} of the {} SMs stay empty for {}.",
                    counted(static_cast<int64_t>(blocks_), "block"), sms - blocks_, sms, format_time(site_.traced_us)),
        "Spread the work over more blocks, smaller ones if need be, or run other kernels beside it in streams.");
  }

  void tail_wave() const {
    const double waves = waves_of(evidence_.plan, launch_, gpu_);
    const double empty = std::ceil(waves) - waves;
    const double lost = empty / std::ceil(waves);
    if (waves <= 1 || empty <= 0.5 || lost < 0.15) return;
    const double room = std::round(blocks_ / waves);
    add("tail_wave", lost,
        fmt::format("has {} blocks, and the GPU holds {} at once, so the last of its {} waves is {} empty. That is up "
                    "to {} of its {}.",
                    blocks_, room, std::ceil(waves), percent(std::min(empty, 0.99)), percent(lost),
                    format_time(site_.traced_us)),
        fmt::format("Try a grid of {} blocks that each do more, or far more and smaller ones.",
                    room * std::floor(waves)));
  }

  void low_occupancy() const {
    using Limit = Residency::Limit;
    const auto [per_sm, limit] = residency(launch_, facts_, gpu_);
    const double occupancy = occupancy_of(per_sm, launch_.block, gpu_);
    // Half is common, and enough, where a kernel trades it for registers or shared memory.
    const bool low = limit == Limit::blocks
                         ? occupancy <= 0.5 && volume(launch_.block) >= static_cast<double>(gpu_.warp_size)
                         : occupancy < 0.5;
    if (!low || waves_of(evidence_.plan, launch_, gpu_) <= 1) return;
    std::string cause = fmt::format("an SM takes no more than {} blocks, and these have only {} threads", per_sm,
                                    volume(launch_.block));
    std::string remedy = "Try blocks of 128 or 256 threads.";
    if (limit == Limit::registers) {
      cause = fmt::format("its {} registers a thread leave room for {} on an SM", facts_.registers,
                          counted(per_sm, "block"));
      remedy = "Try fewer registers, by __launch_bounds__ or --maxrregcount, or a smaller block.";
    } else if (limit == Limit::shared_memory) {
      cause = fmt::format("its {} of shared memory leave room for {} on an SM",
                          format_bytes(static_cast<double>(facts_.shared_bytes + launch_.shared_bytes)),
                          counted(per_sm, "block"));
      remedy = "Try less shared memory for each thread.";
    }
    add("low_occupancy", 1 - occupancy,
        fmt::format("runs for {} at {} occupancy, while blocks wait: {}.", format_time(site_.traced_us),
                    percent(occupancy), cause),
        remedy);
  }

 private:
  [[nodiscard]] bool nears_a_peak() const {
    const double each_ns = site_.traced_us * 1e3 / static_cast<double>(site_.launches);
    return launch_.kernel.bytes / each_ns > 0.6 * static_cast<double>(gpu_.peak_gb_per_s) ||
           launch_.kernel.flops / each_ns > 0.6 * static_cast<double>(gpu_.peak_gflop_per_s);
  }

  void add(const char* code, double share_of_time, const std::string& message, const std::string& remedy) const {
    const double cost_us = share_of_time * site_.traced_us;
    findings_.push_back({code, site_.operation->line, step_title(evidence_.plan, *site_.operation) + " " + message,
                         remedy, cost_us > 0 ? std::optional(cost_us) : std::nullopt});
  }

  const Evidence& evidence_;
  const DeviceInfo& gpu_;
  const Site& site_;
  const Launch& launch_;
  CodeFacts facts_;
  double blocks_;
  Findings& findings_;
};

}  // namespace

void check_launches(const Evidence& evidence, Findings& findings) {
  for (const Site& site : launch_sites(evidence)) {
    const LaunchRules rules(evidence, site, findings);
    rules.partial_warp();
    rules.excess_threads();
    rules.uncovered_elements();
    if (!rules.costs_time()) continue;
    rules.small_grid();
    rules.tail_wave();
    rules.low_occupancy();
  }
}

}  // namespace runner
