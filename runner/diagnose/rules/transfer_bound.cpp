// Copies across the bus set the time, and the kernels don't.
#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"
#include "runner/diagnose/what_if.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::transfer_bound {
namespace {

bool crosses_the_bus(const Cost& cost) { return cost.engine == Engine::upload || cost.engine == Engine::download; }

void examine(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  const Timeline& timeline = evidence.traced->typical;
  std::vector<Period> copying;
  std::vector<Period> computing;
  std::map<StepId, std::pair<double, size_t>> by_step;  // its time, and a position
  double bytes = 0;
  for (const DeviceWork& work : timeline.work) {
    if (work.kind == DeviceWork::Kind::kernel) computing.push_back(work.time);
    if (work.direction == DeviceWork::Direction::none || !work.step || !is_device_work(plan.steps[*work.step].action))
      continue;
    copying.push_back(work.time);
    bytes += static_cast<double>(work.bytes.value_or(0));
    by_step.try_emplace(plan.steps[*work.step].id, 0, *work.step).first->second.first += work.time.length_us();
  }
  // Where there are only copies, they are what is being measured.
  if (computing.empty() || copying.empty()) return;
  // Copies drift from pass to pass, and the tracer stretches the gaps, so the pass counts for at most the measured
  // time.
  const double whole_us = std::max(busy_us(timeline.work), evidence.within_whole(timeline.end_us()));
  const double share = busy_us(copying) / whole_us;
  if (share <= 0.5) return;

  const WhatIf what_if(evidence);
  const double without_kernels_us = what_if.saving_us([](size_t /*step*/, Cost& cost) {
    if (cost.engine == Engine::compute) cost.duration_us = 0;
  });
  const double without_copies_us = what_if.saving_us([](size_t /*step*/, Cost& cost) {
    if (crosses_the_bus(cost)) cost = {};
  });
  const double kernels_share = without_kernels_us / evidence.whole_time_us().value_or(whole_us);
  if (kernels_share > 0.25 || without_copies_us <= without_kernels_us) return;
  const Operation& main = plan.steps[std::ranges::max(by_step | std::views::values).second];
  findings.push_back(finding_at(main,
                                fmt::format("copies run for {} of the time, chiefly {}: {} cross the bus for {} of "
                                            "kernels. Faster kernels could save at most an estimated {}.",
                                            percent(share), step_title(plan, main), format_bytes(bytes),
                                            format_time(busy_us(computing)), percent(std::max(kernels_share, 0.01))),
                                "Keep the data on the GPU for more work, or move less of it.", without_copies_us));
}

}  // namespace

const Rule rule{.needs = Rule::Needs::timeline, .examine = examine};

}  // namespace runner::rules::transfer_bound
