#include "runner/diagnose/no_work.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "runner/diagnose/evidence.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

struct Growth {
  const Operation* operation = nullptr;
  size_t argument = 0;
  double from = 0;
  double to = 0;
};

std::optional<double> whole_argument(const Plan& plan, const RoutineCall& invoked, size_t number) {
  if (const auto* whole = std::get_if<int32_t>(&invoked.arguments[number])) return *whole;
  const auto* packed = std::get_if<Packed>(&invoked.arguments[number]);
  const FormalParameter& formal = plan.code[invoked.own.value_or(0)].routine.signature.parameters[number];
  if (packed == nullptr || formal.form != FormalParameter::Form::number || traits_of(formal.type).is_float)
    return std::nullopt;
  return std::stod(packed->text);
}

// With several pieces of work, the others could hide that one grows.
std::optional<size_t> only_work(const Plan& plan) {
  const auto works = [](const Operation& operation) { return is_work(operation.action); };
  const auto first = std::ranges::find_if(plan.steps, works);
  const RoutineCall* invoked = first != plan.steps.end() ? routine_call_of(first->action) : nullptr;
  if (invoked == nullptr || !invoked->own || std::ranges::count_if(plan.steps, works) > 1) return std::nullopt;
  return first - plan.steps.begin();
}

std::optional<Growth> growth_between(Plan small, const Plan& large) {
  const auto step = only_work(large);
  if (!step || step != only_work(small)) return std::nullopt;
  const RoutineCall& before = *routine_call_of(small.steps[*step].action);
  const RoutineCall& after = *routine_call_of(large.steps[*step].action);
  if (before.arguments.size() != after.arguments.size()) return std::nullopt;
  for (size_t i = 0; i < after.arguments.size(); ++i) {
    const double from = whole_argument(small, before, i).value_or(0);
    const double to = whole_argument(large, after, i).value_or(0);
    if (from < 1 || to < 100 * from) continue;
    RoutineCall changed = after;
    changed.arguments = before.arguments;
    changed.arguments[i] = after.arguments[i];
    if (auto* launch = std::get_if<Launch>(&small.steps[*step].action)) launch->kernel = changed;
    if (auto* call = std::get_if<HostCall>(&small.steps[*step].action)) call->function = changed;
    small.method = large.method;
    if (hash_of(small) != hash_of(large)) break;
    return Growth{&large.steps[*step], i, from, to};
  }
  return std::nullopt;
}

// If each thread did one more instruction for each unit of growth, at 2 GHz.
double least_extra_us(const Growth& growth, int64_t sms) {
  const auto* launch = std::get_if<Launch>(&growth.operation->action);
  const auto* call = std::get_if<HostCall>(&growth.operation->action);
  // On the CPU nothing hides extra work but the timer's own cost.
  if (call != nullptr && !call->stream) return HUGE_VAL;
  const double turns =
      launch != nullptr ? std::max(volume(launch->grid) * volume(launch->block) / static_cast<double>(sms * 128), 4.0)
                        : 1;
  return (growth.to - growth.from) * turns / 2e3;
}

}  // namespace

std::vector<std::pair<uint32_t, Finding>> find_missing_work(
    const Sweep& sweep, int64_t sms, const std::function<std::optional<double>(uint32_t)>& time_us) {
  std::vector<std::pair<uint32_t, Finding>> found;
  const Experiment& experiment = *sweep.experiment;
  for (uint32_t position = 0; position < sweep.variants.size(); ++position) {
    const auto large_us = time_us(position);
    if (sweep.variants[position].empty() || !large_us) continue;
    for (size_t parameter = 0; parameter < experiment.parameters.size(); ++parameter) {
      // Against the smallest positive value on the axis.
      const std::vector<Value>& values = experiment.parameters[parameter].values;
      const auto size_of = [](const Value& value) {
        return real_of(value) > 0 ? real_of(value).value_or(0) : HUGE_VAL;
      };
      const auto row = static_cast<size_t>(std::ranges::min_element(values, {}, size_of) - values.begin());
      const PointIndex index = sweep.points[position].index;
      const auto other = sweep.position_of(sweep.space.with_row(index, experiment.parameters[parameter].axis, row));
      if (!other || real_of(sweep.space.value(index, parameter)) < 100 * size_of(values[row])) continue;
      const double small_us = time_us(*other).value_or(0);
      if (*large_us > 1.25 * small_us || *large_us < 0.6 * small_us) continue;
      const Plan plan = sweep.plan(position);
      const auto growth = growth_between(sweep.plan(*other), plan);
      if (!growth || least_extra_us(*growth, sms) < 0.5 * small_us) continue;
      found.emplace_back(
          position,
          Finding{
              "no_work", growth->operation->line,
              fmt::format("{} takes {} when argument {} is {}, and {} when it is {}. If that argument counts work, the "
                          "work isn't done.",
                          step_title(plan, *growth->operation), format_time(small_us), growth->argument + 1,
                          growth->from, format_time(*large_us), growth->to),
              "Make each round depend on the one before, and store the result, so that the optimiser can't drop it."});
      break;
    }
  }
  return found;
}

}  // namespace runner
