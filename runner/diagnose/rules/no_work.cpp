// The code doesn't do the work that it is thought to, usually because the optimiser has dropped it. There are three
// signs: a rate above the GPU's peak, a function that queues nothing, and a time that ignores a much larger argument.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"
#include "runner/support/units.hpp"

namespace runner::rules::no_work {
namespace {

// Data that fits the cache can move faster than memory does, and the peak of packed or tensor arithmetic is unknown.
void above_peak(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  struct Declared {
    const char *key, *unit;
    double amount = 0;
    double least_ns = 0;  // at the peak
    const Operation* first = nullptr;

    void add(const Operation& operation, double more, double peak) {
      if (more == 0 || peak == 0 || std::isinf(peak)) return;
      amount += more;
      least_ns += more / peak;
      if (first == nullptr) first = &operation;
    }
  };
  Declared bytes{"bytes", "GB/s"};
  Declared flops{"flops", "GFLOP/s"};
  for_each_timed(plan, [&](const Operation& operation) {
    const auto* launch = std::get_if<Launch>(&operation.action);
    if (launch == nullptr) return;
    const RoutineCall& kernel = launch->kernel;
    if (kernel.bytes > 4.0 * static_cast<double>(evidence.device.l2_bytes))
      bytes.add(operation, kernel.bytes, static_cast<double>(evidence.device.peak_gb_per_s));
    if (kernel.flops > 0)
      flops.add(operation, kernel.flops, peak_gflop_per_s(facts_of(plan, kernel), evidence.device).most);
  });
  const double time_ns = evidence.whole_time_us().value_or(0) * 1e3;
  for (const Declared& work : {bytes, flops}) {
    if (work.first == nullptr || work.least_ns <= 1.3 * time_ns) continue;
    findings.push_back(finding_at(
        *work.first,
        fmt::format(
            "{} would reach {} {}, and this GPU's peak for such work is {:.0f}, so it doesn't do all that '{}' says.",
            step_title(plan, *work.first), format_number(work.amount / time_ns), work.unit, work.amount / work.least_ns,
            work.key),
        fmt::format("Check '{}', and that the results are stored, so that the optimiser can't drop the work.",
                    work.key)));
  }
}

// A library call that is refused returns at once, and the function may have dropped its status.
void idle_function(const Evidence& evidence, Findings& findings) {
  const Plan& plan = evidence.plan;
  if (evidence.traced == nullptr || !evidence.traced->typical.work.empty()) return;
  const auto is_on_device = [&](const Address& address) {
    return plan.buffers[address.buffer].memory == Memory::device;
  };
  for (const Operation& operation : plan.steps) {
    const auto* call = std::get_if<HostCall>(&operation.action);
    if (call == nullptr || !call->stream || call->is_callback ||
        std::ranges::none_of(addresses_in(operation.action), is_on_device))
      continue;
    findings.push_back({operation.id, operation.line,
                        fmt::format("{} is given device memory, but the trace has no kernel, copy or set.",
                                    step_title(plan, operation)),
                        "If it calls a library, return that call's status, so that a failure shows."});
    return;
  }
}

void examine(const Evidence& evidence, Findings& findings) {
  above_peak(evidence, findings);
  idle_function(evidence, findings);
}

// An integer argument that is far larger at one point than at another, which is otherwise equal.
struct Growth {
  const Operation* operation = nullptr;
  size_t argument = 0;
  double from = 0;
  double to = 0;
};

std::optional<double> whole_argument(const Plan& plan, const RoutineCall& invoked, size_t number) {
  if (const auto* whole = std::get_if<int32_t>(&invoked.arguments[number])) return *whole;
  const auto* packed = std::get_if<Packed>(&invoked.arguments[number]);
  const Signature& signature = plan.code[invoked.own.value_or(0)].routine.signature;
  // A Python function's arrays carry their sizes, so its numbers are settings.
  if (signature.python) return std::nullopt;
  const FormalParameter& formal = signature.parameters[number];
  if (packed == nullptr || formal.form != FormalParameter::Form::number || traits_of(formal.type).is_float)
    return std::nullopt;
  return std::stod(packed->text);
}

// The position of the plan's only work, if that is the user's code. Other work could hide that its time grows.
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

bool is_on_cpu(const Growth& growth) {
  const auto* call = std::get_if<HostCall>(&growth.operation->action);
  return call != nullptr && !call->stream;
}

// The time that the growth would add if each thread did one more instruction for each unit of it, at 2 GHz.
double least_extra_us(const Growth& growth, int64_t sms) {
  const auto* launch = std::get_if<Launch>(&growth.operation->action);
  // On the CPU nothing hides extra work but the timer's own cost.
  if (is_on_cpu(growth)) return HUGE_VAL;
  const double turns =
      launch != nullptr ? std::max(volume(launch->grid) * volume(launch->block) / static_cast<double>(sms * 128), 4.0)
                        : 1;
  return (growth.to - growth.from) * turns / 2e3;
}

// A CPU's speed drifts by a quarter each way, so equal work can take this much longer at another point.
constexpr double most_drift = 1.25 / 0.75;

// The largest ratio of the times that counts as no growth. With an argument that is only a hundred times larger, real
// work beside a fixed cost would too often pass for drift.
double flat_ratio(const Growth& growth) {
  return is_on_cpu(growth) && growth.to >= 1000 * growth.from ? most_drift : 1.25;
}

// Finds points whose one call of the user's code takes no longer than with a hundredth of an argument.
void examine_run(const RunEvidence& evidence, std::vector<RunFinding>& found) {
  const Sweep& sweep = evidence.sweep;
  const Experiment& experiment = *sweep.experiment;
  for (uint32_t position = 0; position < sweep.variants.size(); ++position) {
    const auto large_us = evidence.time_us(position);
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
      const double small_us = evidence.time_us(*other).value_or(0);
      if (*large_us > most_drift * small_us || *large_us < small_us / most_drift) continue;
      const Plan plan = sweep.plan(position);
      const auto growth = growth_between(sweep.plan(*other), plan);
      if (!growth || *large_us > flat_ratio(*growth) * small_us) continue;
      if (least_extra_us(*growth, evidence.device.sms) < 0.5 * small_us) continue;
      found.push_back(
          {finding_at(
               *growth->operation,
               fmt::format(
                   "{} takes {} when argument {} is {}, and {} when it is {}. If that argument counts work, the "
                   "work isn't done.",
                   step_title(plan, *growth->operation), format_time(small_us), growth->argument + 1, growth->from,
                   format_time(*large_us), growth->to),
               "Make each round depend on the one before, and store the result, so that the optimiser can't drop it."),
           {position}});
      break;
    }
  }
}

}  // namespace

const Rule rule{
    .kind = Rule::Kind::doubt, .needs = Rule::Needs::measurement, .examine = examine, .examine_run = examine_run};

}  // namespace runner::rules::no_work
