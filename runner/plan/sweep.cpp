#include "runner/plan/sweep.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "runner/plan/build_plan.hpp"
#include "runner/plan/selection.hpp"

namespace runner {
namespace {

void link_points(const std::vector<SelectedPoint>& selected, Sweep& sweep) {
  sweep.points.reserve(selected.size());
  for (const SelectedPoint& point : selected) sweep.points.push_back({point.index, std::nullopt});
  for (size_t position = 0; position < selected.size(); ++position) {
    if (const auto baseline = selected[position].baseline)
      sweep.points[position].baseline = sweep.position_of(*baseline);
  }
}

void summarise(const Plan& plan, Sweep& sweep) {
  ++sweep.distinct_plans;
  sweep.most_device_bytes = std::max(sweep.most_device_bytes, device_bytes(plan));
  sweep.most_host_bytes = std::max(sweep.most_host_bytes, host_bytes(plan));
  if (plan.steps.size() != 1 || !std::holds_alternative<Launch>(plan.steps[0].action))
    sweep.only_single_launches = false;
  for (const Operation& operation : plan.steps) {
    const auto* launch = std::get_if<Launch>(&operation.action);
    if (launch != nullptr && launch->bytes > 0) sweep.declares_bytes = true;
    if (launch != nullptr && launch->flops > 0) sweep.declares_flops = true;
  }
}

// Whether each point shares the measurement of the one before it on this axis.
bool changes_no_plan(const Sweep& sweep, size_t axis) {
  bool compared = false;
  for (const Point& point : sweep.points) {
    const size_t row = sweep.space.row(point.index, axis);
    const auto before = row > 0 ? sweep.position_of(sweep.space.with_row(point.index, axis, row - 1)) : std::nullopt;
    if (before && sweep.points[*before].measured_at != point.measured_at) return false;
    compared = compared || before;
  }
  return compared;
}

void warn_of_what_has_no_effect(const Sweep& sweep, const std::set<std::string>& used_buffers,
                                Diagnostics& diagnostics) {
  const Experiment& experiment = *sweep.experiment;
  for (const BufferDeclaration& buffer : experiment.buffers) {
    if (used_buffers.contains(buffer.name)) continue;
    diagnostics.warning(buffer.span, fmt::format("no step uses '{}', so it is never allocated", buffer.name));
  }
  for (size_t axis = 0; axis < experiment.axes.size() - (experiment.has_case_axis ? 1 : 0); ++axis) {
    if (!changes_no_plan(sweep, axis)) continue;
    const Parameter& parameter = experiment.parameters[experiment.axes[axis].parameters[0]];
    diagnostics.warning(parameter.span,
                        fmt::format("'{}' changes nothing that runs, so its values share one measurement; "
                                    "an axis is a replicate only if no expression uses it",
                                    parameter.name));
  }
}

void plan_every_point(Sweep& sweep, Diagnostics& diagnostics) {
  const auto first_word = [](const PlanHash& hash) { return hash[0]; };
  std::unordered_map<PlanHash, uint32_t, decltype(first_word)> first_with_hash(sweep.points.size(), first_word);
  std::set<std::string> used_buffers;
  int failures = 0;
  for (uint32_t position = 0; position < sweep.points.size() && failures < most_failing_points; ++position) {
    Point& point = sweep.points[position];
    const auto plan = build_plan(sweep.space, point.index, diagnostics);
    if (!plan) {
      ++failures;
      continue;
    }
    PlanHash hash = hash_of(*plan);
    hash[0] += sweep.space.replicate_number(point.index);
    point.measured_at = first_with_hash.try_emplace(hash, position).first->second;
    if (point.measured_at != position) continue;
    summarise(*plan, sweep);
    for (const Buffer& buffer : plan->buffers) used_buffers.insert(buffer.name);
  }
  if (failures > 0 || diagnostics.failed() || sweep.experiment->filtered) return;
  warn_of_what_has_no_effect(sweep, used_buffers, diagnostics);
}

}  // namespace

Plan Sweep::plan(size_t position) const {
  Diagnostics diagnostics;
  if (auto built = build_plan(space, points[position].index, diagnostics)) return std::move(*built);
  throw std::logic_error("a plan that was checked no longer builds: " + diagnostics.render());
}

std::optional<uint32_t> Sweep::position_of(PointIndex index) const {
  const auto found = std::ranges::lower_bound(points, index, {}, &Point::index);
  if (found == points.end() || found->index != index) return std::nullopt;
  return static_cast<uint32_t>(found - points.begin());
}

Sweep expand(std::unique_ptr<const Experiment> experiment, Diagnostics& diagnostics) {
  const Space space(*experiment);
  Sweep sweep{std::move(experiment), space, {}};
  link_points(select_points(sweep.space, diagnostics), sweep);
  try {
    plan_every_point(sweep, diagnostics);
  } catch (const LimitError& error) {
    diagnostics.error(error.span, error.what());
  }
  return sweep;
}

}  // namespace runner
