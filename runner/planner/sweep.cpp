#include "runner/planner/sweep.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "runner/planner/build_plan.hpp"
#include "runner/planner/code_messages.hpp"
#include "runner/space/conditions.hpp"
#include "runner/space/needs.hpp"
#include "runner/support/phases.hpp"

namespace runner {
namespace {

// Returns the position of the first new point.
uint32_t append(const std::vector<SelectedPoint>& selected, Sweep& sweep) {
  const auto first = static_cast<uint32_t>(sweep.points.size());
  if (first == 0) sweep.points.reserve(selected.size());
  for (const SelectedPoint& point : selected) {
    sweep.by_index.push_back(static_cast<uint32_t>(sweep.points.size()));
    sweep.points.push_back({.index = point.index, .baseline = std::nullopt, .is_chosen = point.is_chosen});
  }
  const auto index_at = [&](uint32_t position) { return sweep.points[position].index; };
  std::ranges::sort(sweep.by_index.begin() + first, sweep.by_index.end(), {}, index_at);
  std::ranges::inplace_merge(sweep.by_index, sweep.by_index.begin() + first, {}, index_at);
  for (size_t i = 0; i < selected.size(); ++i) {
    if (const auto baseline = selected[i].baseline) sweep.points[first + i].baseline = sweep.position_of(*baseline);
  }
  sweep.plan_index.hashes.resize(sweep.points.size());
  if (!sweep.experiment->code.empty()) sweep.variants.resize(sweep.points.size());
  return first;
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

// Plans a sweep's points from position `first` on. Errors go to `diagnostics`. Without that, as in a search, each makes
// only its own point fail.
class Planner {
 public:
  Planner(Sweep& sweep, uint32_t first, Diagnostics* diagnostics)
      : sweep_(sweep), first_(first), diagnostics_(diagnostics), hashes_(sweep.plan_index.hashes) {
    for (const ProcessSettings& known : sweep.processes) number_of_process_.emplace(known, number_of_process_.size());
  }

  void plan_new_points() {
    // A first batch is enough to find the file's mistakes, before a long wait for the rest.
    constexpr size_t first_batch = 256;
    std::vector<uint32_t> waiting(sweep_.points.size() - first_);
    std::iota(waiting.begin(), waiting.end(), first_);
    plan_points(waiting);
    if (!sweep_.compile && !waiting.empty()) {
      sweep_.lacks_code = true;
      return;
    }
    if (sweep_.code->compile_missing(sweep_.compile, first_batch)) plan_points(waiting);
    while (!has_failed() && sweep_.code->compile_missing(sweep_.compile, most_variants)) plan_points(waiting);
    if (diagnostics_ != nullptr) report_on_code(sweep_, *diagnostics_);
    if (failures_ > 0 || has_failed()) return;
    link_equal_points();
    if (diagnostics_ == nullptr || has_failed() || sweep_.experiment->filtered || sweep_.shard.count > 1) return;
    if (!any_plan_lacks_code_) warn_of_what_has_no_effect(sweep_, used_buffers_, *diagnostics_);
  }

 private:
  struct Comparison {
    uint32_t position = 0;
    size_t verification = 0;
    Check::Elsewhere with;
  };

  [[nodiscard]] bool has_failed() const { return diagnostics_ != nullptr && diagnostics_->failed(); }

  Planned plan_in_search(uint32_t position) {
    Planned planned;
    if (!sweep_.mistakes.contains(position)) {
      Diagnostics own;
      try {
        planned = build_plan(sweep_.space, sweep_.points[position].index, *sweep_.code, own);
      } catch (const LimitError& error) {
        own.error(error.span, error.what());
      }
      if (planned.plan || planned.waiting) return planned;
      sweep_.mistakes.emplace(position, trimmed(own.render()));
    }
    planned.plan = sweep_.plan(position);
    return planned;
  }

  // Plans these points, and keeps in the list only those whose code isn't compiled yet.
  void plan_points(std::vector<uint32_t>& positions) {
    std::erase_if(positions, [&](uint32_t position) {
      if (failures_ >= most_failing_points) return true;
      Planned planned = diagnostics_ != nullptr
                            ? build_plan(sweep_.space, sweep_.points[position].index, *sweep_.code, *diagnostics_)
                            : plan_in_search(position);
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
    sweep_.points[position].can_run = plan.failure.empty();
    const auto [process, added] = number_of_process_.try_emplace(plan.process, sweep_.processes.size());
    if (added) sweep_.processes.push_back(plan.process);
    sweep_.points[position].process = process->second;
    for (const Check& check : plan.checks) {
      if (const auto* other = std::get_if<Check::Elsewhere>(&check.expected))
        comparisons_.push_back({position, check.verification, *other});
    }
  }

  void check_other_has_buffer(const Comparison& comparison, uint32_t other) {
    const auto& [position, verification, with] = comparison;
    const auto [entry, added] = has_buffer_.try_emplace({hashes_[other], with.buffer});
    if (added) {
      const Plan plan = sweep_.plan(other);
      entry->second =
          !plan.failure.empty() || std::ranges::find(plan.buffers, with.buffer, &Buffer::name) != plan.buffers.end();
    }
    if (entry->second) return;
    Diagnostics own;
    (diagnostics_ != nullptr ? *diagnostics_ : own)
        .error(sweep_.experiment->verifications[verification].buffer.span,
               fmt::format("this is compared with the point {}, whose steps don't use '{}'",
                           sweep_.space.describe(with.point), with.buffer));
    if (!own.failed()) return;
    sweep_.mistakes.emplace(position, trimmed(own.render()));
    sweep_.points[position].can_run = false;
    sweep_.any_plan_fails = true;
  }

  // Two points are equal only if what they are verified against is too.
  void link_equal_points() {
    std::vector<PlanHash> keys(hashes_.begin() + first_, hashes_.end());
    for (const Comparison& comparison : comparisons_) {
      const uint32_t other = sweep_.position_of(comparison.with.point).value_or(comparison.position);
      PlanHash& key = keys[comparison.position - first_];
      key[1] = key[1] * 31 + hashes_[other][0];
      if (!sweep_.points[other].can_run) sweep_.points[comparison.position].can_run = false;
      check_other_has_buffer(comparison, other);
    }
    auto& first_with_key = sweep_.plan_index.first_with_key;
    if (first_ == 0) first_with_key.reserve(keys.size());
    for (uint32_t position = first_; position < sweep_.points.size(); ++position) {
      Point& point = sweep_.points[position];
      PlanHash& key = keys[position - first_];
      key[0] += sweep_.space.replicate_number(point.index);
      // A point of a later round gets a copy of the earlier one's findings, so their steps must be on the same lines.
      if (sweep_.experiment->search) key[1] += point.steps_hash;
      sweep_.hash = sweep_.hash * 1'000'003 + PlanIndex::FirstWord()(key) + point.index;
      point.measured_at = first_with_key.try_emplace(key, position).first->second;
    }
    sweep_.distinct_plans = first_with_key.size();
  }

  Sweep& sweep_;
  uint32_t first_;
  Diagnostics* diagnostics_;
  std::vector<PlanHash>& hashes_;
  std::map<std::pair<PlanHash, std::string>, bool> has_buffer_;
  std::vector<Comparison> comparisons_;
  std::map<ProcessSettings, uint32_t> number_of_process_;
  std::set<std::string> used_buffers_;
  int failures_ = 0;
  bool any_plan_lacks_code_ = false;
};

}  // namespace

Plan Sweep::plan(size_t position) const {
  const InPhase phase(Phase::plan);
  if (const auto mistake = mistakes.find(static_cast<uint32_t>(position)); mistake != mistakes.end()) {
    Plan failing;
    failing.method.clock = experiment->measure.clock;
    failing.failure = mistake->second;
    return failing;
  }
  Diagnostics diagnostics;
  if (auto built = build_plan(space, points[position].index, *code, diagnostics).plan) return std::move(*built);
  throw std::logic_error("a plan that was checked no longer builds: " + diagnostics.render());
}

std::optional<uint32_t> Sweep::position_of(PointIndex index) const {
  const auto found =
      std::ranges::lower_bound(by_index, index, {}, [&](uint32_t position) { return points[position].index; });
  if (found == by_index.end() || points[*found].index != index) return std::nullopt;
  return *found;
}

Sweep expand(std::unique_ptr<const Experiment> experiment, const Subset& subset, const Compile& compile,
             Diagnostics& diagnostics) {
  const Space space(*experiment);
  Sweep sweep{std::move(experiment), space, {}, std::make_unique<CompiledVariants>(), {}, {}, {}, {}, {}, compile};
  sweep.shard = subset.shard;
  sweep.is_listed = subset.listed.has_value();
  sweep.adds_needed = subset.adds_needed;
  sweep.code->is_part_of_sweep = sweep.is_listed || subset.shard.count > 1;
  sweep.code->is_limited = !sweep.experiment->search;
  if (sweep.experiment->search) return sweep;
  try {
    const uint32_t first = append(select_points(sweep.space, subset, diagnostics), sweep);
    Planner(sweep, first, &diagnostics).plan_new_points();
  } catch (const LimitError& error) {
    diagnostics.error(error.span, error.what());
  }
  sweep.plan_index = PlanIndex();
  return sweep;
}

void add_points(Sweep& sweep, const std::vector<PointIndex>& wanted) {
  const InPhase phase(Phase::plan);
  std::vector<SelectedPoint> selected;
  std::set<PointIndex> added;
  const auto is_known = [&](PointIndex point) { return added.contains(point) || sweep.position_of(point); };
  const auto add = [&](PointIndex point) {
    if (is_known(point)) return;
    added.insert(point);
    selected.push_back({point, std::nullopt});
  };
  std::ranges::for_each(wanted, add);

  std::set<PointIndex> needed;
  for (size_t i = 0; i < selected.size(); ++i) {
    const PointIndex point = selected[i].index;
    Diagnostics own;
    own.attempt([&] { selected[i].is_chosen = passes_filters(sweep.space, point); },
                [&] { return PointScope(sweep.space, point).context(); });
    const PointNeeds needs = sweep.adds_needed ? needs_of(sweep.space, point, is_known, own) : PointNeeds();
    if (own.failed()) sweep.mistakes.emplace(sweep.points.size() + i, trimmed(own.render()));
    selected[i].baseline = needs.baseline;
    needed.insert(needs.others.begin(), needs.others.end());
    std::ranges::for_each(needs.others, add);
  }
  const uint32_t first = append(selected, sweep);
  for (const PointIndex point : needed) sweep.points[sweep.position_of(point).value_or(0)].is_needed = true;
  Planner(sweep, first, nullptr).plan_new_points();
}

void drop_points(Sweep& sweep) {
  sweep.points.clear();
  sweep.variants.clear();
  sweep.by_index.clear();
  sweep.mistakes.clear();
  sweep.plan_index = PlanIndex();
}

}  // namespace runner
