#include "runner/diagnose/inside.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "runner/code/names.hpp"

namespace runner {
namespace {

const LineTable& lines_of_kernel(const Plan& plan, const RoutineCall& call, const PythonKernel& python) {
  const Module* module = call.own ? &plan.modules[plan.code[*call.own].module] : nullptr;
  return module != nullptr && module->lines && !module->is_python ? *module->lines : python.lines;
}

// A library's kernel is none of the user's business, unless the mistake is in a functor that they gave it.
std::vector<Limit> limits_in_own_code(const Plan& plan, const KernelInside& kernel) {
  if (!kernel.call.own || kernel.counted.instructions.empty()) return {};
  // Of a kernel that a function launches, only the symbol tells the types.
  const auto is_double = [](const std::string& word) { return word.substr(0, word.find_first_of("1234")) == "double"; };
  const bool takes_doubles = std::ranges::any_of(split(demangled(kernel.counted.symbol), " ,*&<>()"), is_double);
  const bool is_compiled_here = !kernel.is_of_function() || !kernel.profile.lines.empty();
  std::vector<Limit> limits =
      limits_of(kernel.counted, kernel.profile,
                {takes_doubles || has_double_data(plan, kernel.call), kernel.facts.debug_build && is_compiled_here});
  if (kernel.is_of_function() && kernel.origin == PythonKernel::Origin::library)
    std::erase_if(limits, [](const Limit& limit) { return !limit.line; });
  return limits;
}

}  // namespace

Inside::Inside(const Plan& of_plan, const std::vector<CountedKernel>& counted,
               const std::vector<PythonKernel>& in_python)
    : plan(of_plan) {
  for (size_t i = 0; i < counted.size(); ++i) {
    const CountedKernel& one = counted[i];
    const Operation& step = operation_at(plan, one.step, one.step_in_graph);
    const RoutineCall* call = routine_call_of(step.action);
    if (call == nullptr) continue;
    const LineTable& lines = lines_of_kernel(plan, *call, in_python[i]);
    kernels.push_back(
        {one, step, *call, lines, in_python[i].origin, facts_of(plan, *call), profile_of(one, lines), {}});
    kernels.back().limits = limits_in_own_code(plan, kernels.back());
  }
}

void Inside::report(Mistake mistake, Findings& findings, Advice (*advise)(const KernelInside&, const Activity&)) const {
  for (const KernelInside& kernel : kernels) {
    for (const Limit& limit : kernel.limits) {
      if (limit.mistake != mistake) continue;
      Advice advice = advise(kernel, limit.there);
      if (kernel.origin == PythonKernel::Origin::triton) advice.remedy = advice.in_triton;
      if (limit.unit == GpuUnit::atomics) {
        advice.fault += fmt::format(" That keeps one of L2's many atomic units busy for {} of the time.",
                                    percent(busiest_shares(kernel.counted)[GpuUnit::atomics]));
      } else if (limit.unit) {
        advice.fault += fmt::format(" That keeps {} busy for {} of the time, more than any other unit.",
                                    name_of(*limit.unit), percent(shares_of_peak(kernel.counted)[*limit.unit]));
      } else if (mistake != Mistake::debug_build) {
        advice.fault += " The warps spend much of their time waiting for that.";
      }
      advice.remedy +=
          fmt::format(" Estimated gain for the kernel: up to {:.{}f}x.", limit.most_gain, limit.most_gain < 10 ? 1 : 0);
      SourceLine source = limit.line ? kernel.lines.lines[*limit.line] : SourceLine();
      // No one line is to blame for -G, so the finding stays where `check` puts it.
      if (mistake == Mistake::debug_build && !kernel.is_of_function())
        source = kernel.facts.debug_build.value_or(source);
      findings.push_back(finding_in(kernel.step, plain_name(kernel.counted.name), source, advice));
      findings.back().cost_us = limit.saving * kernel.time_us() * kernel.counted.weight;
    }
  }
}

Finding finding_in(const Operation& step, const std::string& kernel, const SourceLine& source, const Advice& advice) {
  const std::string file = std::filesystem::path(source.file).filename();
  const std::string place = source.line > 0 ? fmt::format("{}:{} in ", file, source.line) : "";
  Finding finding = finding_at(step, fmt::format("{}'{}' {}", place, kernel, advice.fault), advice.remedy);
  finding.source = source;
  return finding;
}

bool has_double_data(const Plan& plan, const RoutineCall& call) {
  const auto is_double = [](const FormalParameter& parameter) {
    return parameter.type == ElementType::f64 || contains(parameter.fields, "f64");
  };
  if (call.own && std::ranges::any_of(plan.code[*call.own].routine.signature.parameters, is_double)) return true;
  const auto holds_doubles = [&](const Address& address) {
    return plan.buffers[address.buffer].type == ElementType::f64;
  };
  return std::ranges::any_of(addresses_in(HostCall{call, false, std::nullopt}), holds_doubles);
}

}  // namespace runner
