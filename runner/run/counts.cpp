#include "runner/run/counts.hpp"

#include <fmt/format.h>

#include "runner/code/names.hpp"
#include "runner/compile/lines.hpp"
#include "runner/counters/cupti.hpp"
#include "runner/diagnose/bound.hpp"
#include "runner/diagnose/diagnose.hpp"
#include "runner/plan/describe.hpp"
#include "runner/run/rows.hpp"
#include "runner/support/json.hpp"

namespace runner {
namespace {

BoundRecord bound_record(const KernelInside& kernel, const Bound& bound, const DeviceInfo& device) {
  BoundRecord record;
  record.kernel = kernel.counted.name;
  record.block = describe(kernel.counted.block);
  if (kernel.is_of_function()) record.launched_by = kernel.call.name;
  record.launches = kernel.counted.launches;
  record.time_us = kernel.time_us();
  record.total_us = kernel.time_us() * kernel.counted.weight;
  record.bound_by = bound.by;
  record.unit = name_of(bound.unit);
  record.share_of_peak = bound.share;
  if (kernel.counted.values.contains(metric::dram_bytes))
    record.dram_bytes = kernel.counted.values.at(metric::dram_bytes);
  if (device.peak_gb_per_s > 0) record.peak_gb_per_s = static_cast<double>(device.peak_gb_per_s);
  if (bound.arithmetic) {
    record.flops = bound.arithmetic->flops;
    record.arithmetic = bound.arithmetic->kind;
  }
  record.peak_gflop_per_s = bound.peak_gflop_per_s;
  record.done = bound.is_done;
  record.verdict = bound.verdict;
  return record;
}

std::vector<LineRecord> line_records(const KernelInside& kernel) {
  GpuUnit unit = busiest_shares(kernel.counted).largest();
  if (demand_on(unit, kernel.profile.whole) == 0) unit = GpuUnit::issue;
  std::vector<LineRecord> records;
  for (const auto& [index, line] : kernel.profile.lines) {
    const SourceLine& source = kernel.lines.lines[index];
    records.push_back({source.file, source.line, demand_on(unit, line) / demand_on(unit, kernel.profile.whole),
                       line.instructions, line.threads / std::max(line.instructions, 1.0), line.sectors,
                       line.ideal_sectors, line.wavefronts, line.ideal_wavefronts});
  }
  return records;
}

// The steps that a counted launch stands for: those that launch its kernel with its block, or call its function.
std::set<int64_t> steps_like(const Plan& plan, const KernelInside& kernel) {
  std::set<int64_t> steps;
  for_each_timed(plan, [&](const Operation& step) {
    const RoutineCall* call = routine_call_of(step.action);
    const auto* launch = std::get_if<Launch>(&step.action);
    if (call != nullptr && call->name == kernel.call.name &&
        (launch == nullptr || launch->block == kernel.counted.block))
      steps.insert(static_cast<int64_t>(step.id));
  });
  return steps;
}

void revise(const Plan& plan, const KernelInside& kernel, const Bound& bound, std::vector<FindingRecord>& findings) {
  const std::set<int64_t> steps = steps_like(plan, kernel);
  const auto rule_of = [&](const FindingRecord& finding) {
    const Rule* rule = steps.contains(finding.step_id.value_or(0)) ? find_rule(finding.code) : nullptr;
    return rule != nullptr ? *rule : Rule();
  };
  if (!kernel.counted.instructions.empty())
    std::erase_if(findings, [&](const FindingRecord& finding) { return rule_of(finding).examine_counts != nullptr; });
  for (FindingRecord& finding : findings) {
    if (bound.share >= near_peak_share && finding.control.empty() && rule_of(finding).blames_idleness)
      finding.minor = true;
  }
}

PythonKernel find_in_python(const Plan& plan, const CountedKernel& kernel) {
  const auto* call = std::get_if<HostCall>(&operation_at(plan, kernel.step, kernel.step_in_graph).action);
  if (call == nullptr || !call->python) return {};
  const Module& module = plan.modules[plan.code[call->function.own.value_or(0)].module];
  Words functions;
  for (const auto& [function, code] : kernel.instructions) functions.push_back(function);
  return python_kernel(kernel.symbol, kernel.cubin, functions, Json::parse(*module.binary)["sources"]);
}

}  // namespace

Counts counts_of(const Plan& plan, const DeviceInfo& device, const std::vector<CountedKernel>& counted, double time_us,
                 std::vector<FindingRecord> findings) {
  std::vector<PythonKernel> in_python;
  in_python.reserve(counted.size());
  for (const CountedKernel& kernel : counted) in_python.push_back(find_in_python(plan, kernel));
  const Inside inside(plan, counted, in_python);
  Counts counts{{}, std::move(findings)};
  for (const KernelInside& kernel : inside.kernels) {
    const Bound bound = bound_of(plan, kernel, device);
    counts.kernels.push_back({bound_record(kernel, bound, device), kernel.counted.values, line_records(kernel)});
    revise(plan, kernel, bound, counts.findings);
  }
  std::ranges::transform(diagnose_counts(inside, time_us), std::back_inserter(counts.findings), finding_record);
  std::ranges::stable_sort(counts.findings, std::greater(), &FindingRecord::cost_us);
  return counts;
}

// A kernel goes by its name, that without namespaces and template arguments, and that of its function. It needs none if
// it is alone.
void add_counter_figures(const Experiment& experiment, const std::vector<CountRecord>& kernels, Figures& figures) {
  if (kernels.empty()) return;
  std::map<std::string, std::set<const CountRecord*>> by_name;
  Words names;
  for (const CountRecord& kernel : kernels) {
    const BoundRecord& bound = kernel.bound;
    for (const std::string& name : {bound.kernel, plain_name(bound.kernel), bound.launched_by, std::string()})
      by_name[name].insert(&kernel);
    names.push_back(fmt::format("'{}' (blocks of {})", bound.kernel, bound.block));
  }
  for (const Figure& figure : experiment.figures) {
    if (figure.kind != Figure::Kind::counter) continue;
    for (const auto& [name, named] : by_name) {
      const auto& values = (*named.begin())->counters;
      if (named.size() > 1) {
        figures.problems[kernel_figure_name(figure.name, name)] = fmt::format(
            "counter() needs a name that fits just one of the point's kernels, which are {}; the table "
            "runner_counters has them all",
            joined(names));
      } else if (values.contains(figure.metric)) {
        figures.values[kernel_figure_name(figure.name, name)] = values.at(figure.metric);
      }
    }
  }
}

void warn_of_unknown_kernels(const Experiment& experiment, const std::set<std::string>& counted_kernels,
                             Diagnostics& warnings) {
  Words names;
  for (const std::string& name : counted_kernels) names.push_back(plain_name(name));
  for (const auto& [kernel, span] : experiment.measure.counted_kernels) {
    if (counted_kernels.empty() || counted_kernels.contains(kernel) || contains(names, kernel) ||
        experiment.symbols.contains(kernel))
      continue;
    warnings.warning(
        span, fmt::format("no point launched a kernel named '{}'{}", kernel, suggestion_or_choices(kernel, names)));
  }
}

std::string how_to_allow_counters(const std::string& error) { return fmt::format("{}. {}", error, what_counters_need); }

}  // namespace runner
