#include "runner/run/control.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "runner/planner/build_check.hpp"
#include "runner/run/references.hpp"
#include "runner/run/rows.hpp"
#include "runner/schedule/accesses.hpp"
#include "runner/support/interrupt.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

constexpr int control_rounds = 4;

std::set<size_t> written_buffers(const Plan& plan) {
  std::set<size_t> written;
  for (const std::vector<Access>& accesses : accesses_of(plan, plan.steps)) {
    for (const Access& access : accesses) {
      if (access.writes && access.buffer < plan.buffers.size() && !plan.buffers[access.buffer].transient)
        written.insert(access.buffer);
    }
  }
  return written;
}

Control failure_of(bool is_changed, const Measurement& measurement) {
  if (measurement.status == Status::wrong)
    return {std::nullopt, fmt::format("That change alters the results, so it wasn't timed: {}.", measurement.error)};
  return {std::nullopt,
          fmt::format("There is no control run, as the {} point has the status '{}': {}.",
                      is_changed ? "changed" : "unchanged", status_name(measurement.status), measurement.error)};
}

// Whether the change reshapes a launch whose time the model takes from the file, and so can't tie to its shape.
bool is_beyond_the_model(const Plan& plan, const Plan& changed) {
  const auto shapes_in = [](const Plan& one) {
    std::set<std::tuple<StepId, Extents, Extents, int64_t>> shapes;
    for_each_timed(one, [&](const Operation& operation) {
      const auto* launch = std::get_if<Launch>(&operation.action);
      if (launch != nullptr && (launch->kernel.own || launch->kernel.estimate_us))
        shapes.emplace(operation.id, launch->grid, launch->block, launch->shared_bytes);
    });
    return shapes;
  };
  return shapes_in(plan) != shapes_in(changed);
}

// A gain or a loss counts only if every round shows it.
Control verdict_of(const std::vector<double>& before_us, const std::vector<double>& after_us, bool predicted) {
  std::vector<double> ratios;
  std::ranges::transform(before_us, after_us, std::back_inserter(ratios), std::divides());
  const double speedup = median(before_us) / median(after_us);
  const char* remark = ", so it makes no clear difference";
  if (std::ranges::min(ratios) > 1.02) remark = "";
  if (std::ranges::max(ratios) < 0.98) remark = ", so it doesn't help here";
  return {speedup,
          fmt::format("{} with that change: {} -> {} ({}x){}.", predicted ? "Predicted" : "Measured",
                      format_time(median(before_us)), format_time(median(after_us)), format_number(speedup), remark)};
}

}  // namespace

Control run_control(Plan plan, Plan changed, Worker& worker) {
  if (const auto obstacle = obstacle_to(changed, worker.device())) return failure_of(true, *obstacle);
  const bool predicted = worker.device().predicted;
  if (predicted && is_beyond_the_model(plan, changed))
    return {std::nullopt, "The model can't predict how that changes this kernel's time."};
  // A mark or an elapsed time may mean something else after the change.
  if (!plan.method.gated()) plan.method.clock = "wall";
  plan.method.max_time_s /= 2;
  plan.method.samples_for_percentiles = 0;
  plan.checks.clear();
  changed.method = plan.method;
  changed.checks.clear();

  std::vector<SavedOutput> outputs;
  for (const size_t buffer : predicted ? std::set<size_t>() : written_buffers(plan)) {
    const SavedOutput& output = outputs.emplace_back(worker, plan, Address{buffer});
    if (output.outcome.status != Status::ok) return failure_of(false, output.outcome);
    changed.checks.push_back({.actual = {buffer},
                              .expected = output.file,
                              .expected_name = "the original",
                              .rtol = default_rtol(plan.buffers[buffer].type),
                              .equal_nan = true,
                              .is_for_control = true});
  }

  // Each goes first in half of the rounds, so that drift favours neither.
  std::array<std::vector<double>, 2> times_us;
  bool only_fills = false;
  for (int turn = 0; turn < 2 * control_rounds; ++turn) {
    throw_if_interrupted();
    const bool is_changed = turn % 4 == 1 || turn % 4 == 2;
    const Measurement measurement = worker.ask({Request::Task::measure, is_changed ? changed : plan}).measurement;
    if (!measurement.median_us) return failure_of(is_changed, measurement);
    times_us.at(is_changed ? 1 : 0).push_back(*measurement.median_us);
    if (turn == 1) only_fills = !outputs.empty() && measurement.verified.untouched.size() == outputs.size();
    if (is_changed) changed.checks.clear();
  }
  Control control = verdict_of(times_us[0], times_us[1], predicted);
  if (only_fills)
    control.outcome += " The outputs match, but they still hold their fill values, so this checks little.";
  return control;
}

}  // namespace runner
