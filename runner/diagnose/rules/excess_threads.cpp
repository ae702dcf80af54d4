// A grid or a block has a dimension whose index the kernel never reads, so its threads repeat each other's work.
#include <utility>

#include <fmt/format.h>

#include "runner/diagnose/edits.hpp"
#include "runner/diagnose/rule.hpp"
#include "runner/plan/describe.hpp"

namespace runner::rules::excess_threads {
namespace {

// Sets each such dimension to 1, and returns the names of their indices.
Words drop_unread(const CodeFacts& facts, Launch& launch) {
  Words unread;
  for (size_t i = 1; i < 3; ++i) {
    const char axis = i == 1 ? 'y' : 'z';
    if (facts.ignores_block_index.at(i) && std::exchange(launch.grid.at(i), 1) > 1)
      unread.push_back(fmt::format("blockIdx.{}", axis));
    if (facts.ignores_thread_index.at(i) && std::exchange(launch.block.at(i), 1) > 1)
      unread.push_back(fmt::format("threadIdx.{}", axis));
  }
  return unread;
}

// Dropping a dimension of the block must not leave its warps half empty.
void keep_whole_warps(const Evidence& evidence, Launch& launch) {
  if (!launch.threads || launch.block[1] * launch.block[2] > 1) return;
  const int64_t warp = evidence.device.warp_size;
  const Extents block{(launch.block[0] + warp - 1) / warp * warp, 1, 1};
  if (!can_take_block(evidence.plan, launch, block)) return;
  launch.block = block;
  launch.grid[0] = grid_for(*launch.threads, block)[0];
}

void examine(const Evidence& evidence, Findings& findings) {
  for (const LaunchSite& site : evidence.launch_sites()) {
    const Launch& launch = site.launch();
    if (launch.grid[1] * launch.grid[2] == 1 && launch.block[1] * launch.block[2] == 1) continue;
    Launch needed = launch;
    const Words unread = drop_unread(site.facts, needed);
    if (unread.empty()) continue;
    const double repeats = volume(launch.grid) / volume(needed.grid) * volume(launch.block) / volume(needed.block);
    if (needed.block != launch.block) keep_whole_warps(evidence, needed);
    findings.push_back(finding_at(
        *site.operation,
        fmt::format("{} has a grid of {} and blocks of {}, but never reads {}, so it does the same work {} times.",
                    step_title(evidence.plan, *site.operation), describe(launch.grid), describe(launch.block),
                    joined(unread, " or "), repeats),
        fmt::format("Try a grid of {} and blocks of {}.{}", describe(needed.grid), describe(needed.block),
                    launch.grid[1] * launch.grid[2] > needed.grid[1] * needed.grid[2]
                        ? " A grid counts blocks, not threads."
                        : ""),
        site.cost_us(1 - 1 / repeats)));
    findings.back().shortens_work = true;
  }
}

std::optional<Plan> remedy(const Evidence& evidence, StepId step) {
  return with_launches_changed(evidence.plan, step, [&](Launch& launch) {
    const Extents block = launch.block;
    if (drop_unread(facts_of(evidence.plan, launch.kernel), launch).empty()) return false;
    if (launch.block != block) keep_whole_warps(evidence, launch);
    return true;
  });
}

}  // namespace

const Rule rule{.examine = examine, .remedy = remedy};

}  // namespace runner::rules::excess_threads
