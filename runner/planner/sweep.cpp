#include "runner/planner/sweep.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "runner/planner/build_plan.hpp"
#include "runner/planner/code_messages.hpp"
#include "runner/space/selection.hpp"
#include "runner/support/phases.hpp"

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

void summarise(const Plan& plan, uint32_t position, Sweep& sweep) {
  const double on_device = device_bytes(plan);
  sweep.points[position].device_bytes = static_cast<float>(on_device);
  sweep.most_device_bytes = std::max(sweep.most_device_bytes, on_device);
  sweep.most_host_bytes = std::max(sweep.most_host_bytes, host_bytes(plan));
  if (plan.steps.size() != 1 || !std::holds_alternative<Launch>(plan.steps[0].action))
    sweep.only_single_launches = false;
  uint32_t& steps_hash = sweep.points[position].steps_hash;
  for_each_timed(plan, [&](const Operation& operation) {
    steps_hash = steps_hash * 1'000'003 + static_cast<uint32_t>(operation.id);
    const RoutineCall* invoked = routine_call_of(operation.action);
    if (invoked != nullptr && invoked->bytes > 0) sweep.declares_bytes = true;
    if (invoked != nullptr && invoked->flops > 0) sweep.declares_flops = true;
  });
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
  for (size_t slot = 0; slot < experiment.code.size(); ++slot) {
    if (sweep.code->has_working(slot)) continue;
    diagnostics.warning(experiment.code[slot].span,
                        fmt::format("no step uses '{}', so it is never compiled", experiment.code[slot].name));
  }
  for (size_t axis = 0; axis < experiment.axes.size() - (experiment.has_case_axis ? 1 : 0); ++axis) {
    if (!changes_no_plan(sweep, axis)) continue;
    const Parameter& parameter = experiment.parameters[experiment.axes[axis].parameters[0]];
    diagnostics.warning(parameter.span,
                        fmt::format("'{}' changes nothing that runs, so its values share one measurement; "
                                    "to measure each value separately, as a repeat, use its name in no expression",
                                    parameter.name));
  }
}

class Planner {
 public:
  Planner(Sweep& sweep, Diagnostics& diagnostics)
      : sweep_(sweep), diagnostics_(diagnostics), hashes_(sweep.points.size()) {
    if (!sweep.experiment->code.empty()) sweep.variants.resize(sweep.points.size());
  }

  void plan_every_point(const Compile& compile) {
    // A first batch is enough to find the file's mistakes, before a long wait for the rest.
    constexpr size_t first_batch = 256;
    std::vector<uint32_t> waiting(sweep_.points.size());
    std::iota(waiting.begin(), waiting.end(), 0);
    plan_points(waiting);
    if (sweep_.code->compile_missing(compile, first_batch)) plan_points(waiting);
    while (!diagnostics_.failed() && sweep_.code->compile_missing(compile, most_variants)) plan_points(waiting);
    report_on_code(sweep_, diagnostics_);
    if (failures_ > 0 || diagnostics_.failed()) return;
    link_equal_points();
    if (diagnostics_.failed() || sweep_.experiment->filtered || sweep_.shard.count > 1 || any_plan_lacks_code_) return;
    warn_of_what_has_no_effect(sweep_, used_buffers_, diagnostics_);
  }

 private:
  struct Comparison {
    uint32_t position = 0;
    size_t verification = 0;
    Check::Elsewhere with;
  };

  // Plans these points, and keeps in the list only those whose code isn't compiled yet.
  void plan_points(std::vector<uint32_t>& positions) {
    std::erase_if(positions, [&](uint32_t position) {
      if (failures_ >= most_failing_points) return true;
      Planned planned = build_plan(sweep_.space, sweep_.points[position].index, *sweep_.code, diagnostics_);
      if (!sweep_.variants.empty()) sweep_.variants[position] = std::move(planned.variants);
      if (planned.plan) note(position, *planned.plan);
      if (!planned.plan && !planned.waiting) ++failures_;
      return !planned.waiting;
    });
  }

  void note(uint32_t position, const Plan& plan) {
    hashes_[position] = hash_of(plan);
    summarise(plan, position, sweep_);
    for (const Buffer& buffer : plan.buffers) used_buffers_.insert(buffer.name);
    if (!plan.failure.empty()) any_plan_lacks_code_ = true;
    if (!plan.failure.empty() && !plan.unfit) sweep_.any_plan_fails = true;
    const auto [process, added] = number_of_process_.try_emplace(plan.process, sweep_.processes.size());
    if (added) sweep_.processes.push_back(plan.process);
    sweep_.points[position].process = process->second;
    for (const Check& check : plan.checks) {
      if (const auto* other = std::get_if<Check::Elsewhere>(&check.expected))
        comparisons_.push_back({position, check.verification, *other});
    }
  }

  // Two points are equal only if what they are verified against is too.
  void link_equal_points() {
    std::vector<PlanHash> keys = hashes_;
    std::set<std::pair<PlanHash, std::string>> checked;
    for (const auto& [position, verification, with] : comparisons_) {
      const uint32_t other = sweep_.position_of(with.point).value_or(position);
      keys[position][1] = keys[position][1] * 31 + hashes_[other][0];
      if (!checked.emplace(hashes_[other], with.buffer).second) continue;
      const Plan plan = sweep_.plan(other);
      if (!plan.failure.empty() || std::ranges::find(plan.buffers, with.buffer, &Buffer::name) != plan.buffers.end())
        continue;
      diagnostics_.error(sweep_.experiment->verifications[verification].buffer.span,
                         fmt::format("this is compared with the point {}, whose steps don't use '{}'",
                                     sweep_.space.describe(with.point), with.buffer));
    }
    const auto first_word = [](const PlanHash& hash) { return hash[0] ^ hash[1]; };
    std::unordered_map<PlanHash, uint32_t, decltype(first_word)> first_with_key(keys.size(), first_word);
    for (uint32_t position = 0; position < keys.size(); ++position) {
      Point& point = sweep_.points[position];
      keys[position][0] += sweep_.space.replicate_number(point.index);
      sweep_.hash = sweep_.hash * 1'000'003 + first_word(keys[position]) + point.index;
      point.measured_at = first_with_key.try_emplace(keys[position], position).first->second;
    }
    sweep_.distinct_plans = first_with_key.size();
  }

  Sweep& sweep_;
  Diagnostics& diagnostics_;
  std::vector<PlanHash> hashes_;
  std::vector<Comparison> comparisons_;
  std::map<ProcessSettings, uint32_t> number_of_process_;
  std::set<std::string> used_buffers_;
  int failures_ = 0;
  bool any_plan_lacks_code_ = false;
};

}  // namespace

Plan Sweep::plan(size_t position) const {
  const InPhase phase(Phase::plan);
  Diagnostics diagnostics;
  if (auto built = build_plan(space, points[position].index, *code, diagnostics).plan) return std::move(*built);
  throw std::logic_error("a plan that was checked no longer builds: " + diagnostics.render());
}

std::optional<uint32_t> Sweep::position_of(PointIndex index) const {
  const auto found = std::ranges::lower_bound(points, index, {}, &Point::index);
  if (found == points.end() || found->index != index) return std::nullopt;
  return static_cast<uint32_t>(found - points.begin());
}

Sweep expand(std::unique_ptr<const Experiment> experiment, const Subset& subset, const Compile& compile,
             Diagnostics& diagnostics) {
  const Space space(*experiment);
  Sweep sweep{std::move(experiment), space, {}, nullptr, {}, {}};
  sweep.code = std::make_unique<CompiledVariants>();
  sweep.code->is_part_of_sweep = subset.is_listed || subset.shard.count > 1;
  link_points(select_points(sweep.space, subset, diagnostics), sweep);
  sweep.shard = subset.shard;
  try {
    Planner(sweep, diagnostics).plan_every_point(compile);
  } catch (const LimitError& error) {
    diagnostics.error(error.span, error.what());
  }
  return sweep;
}

}  // namespace runner
