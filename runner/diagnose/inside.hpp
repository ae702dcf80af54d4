// What the rules about a kernel's code know of one point, once its counters have been read.
#pragma once

#include "runner/counters/limits.hpp"
#include "runner/diagnose/rule.hpp"

namespace runner {

// A counted launch, with the step that made it.
struct KernelInside {
  const CountedKernel& counted;
  const Operation& step;
  const RoutineCall& call;  // a function's, if the kernel is one that it launched
  const LineTable& lines;
  PythonKernel::Origin origin;
  CodeFacts facts;  // of `call`
  Profile profile;
  std::vector<Limit> limits;  // none in code that isn't the user's

  [[nodiscard]] bool is_of_function() const { return std::holds_alternative<HostCall>(step.action); }
  [[nodiscard]] double time_us() const { return value_of(counted.values, metric::duration_ns) / 1e3; }
};

// What a line does wrong, as the rest of a sentence that starts with the line, and what to do about it.
struct Advice {
  std::string fault, remedy;
  // Triton assigns the threads, the registers and the shared memory itself, so its users need another remedy.
  std::string in_triton = "Triton chooses how its threads share a block, so try other block sizes and num_warps.";
};

class Inside {
 public:
  // `in_python` is parallel to `counted`. Both must outlive this.
  Inside(const Plan& of_plan, const std::vector<CountedKernel>& counted, const std::vector<PythonKernel>& in_python);

  // Adds a finding for each kernel that this mistake limits. `advise` gets the activity of the line that is blamed.
  void report(Mistake mistake, Findings& findings, Advice (*advise)(const KernelInside&, const Activity&)) const;

  const Plan& plan;
  std::vector<KernelInside> kernels;
};

// A finding about a line of a kernel: "tile.cu:31 in 'transpose' ...". Without the line, it names just the kernel.
Finding finding_in(const Operation& step, const std::string& kernel, const SourceLine& source, const Advice& advice);

// Whether a kernel or a function is given doubles, in a buffer or as a value.
bool has_double_data(const Plan& plan, const RoutineCall& call);

}  // namespace runner
