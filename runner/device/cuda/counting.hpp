// Reads the counters of a plan's kernels. A first pass lists the launches. Then one launch of each kernel is counted,
// alone on the GPU, in passes of its own, while all others run as they always do.
#pragma once

#include "runner/device/cuda/instruction_counter.hpp"
#include "runner/device/cuda/launch_watch.hpp"
#include "runner/device/cuda/range_profiler.hpp"

namespace runner::cuda {

// A step, or one of the steps of the graph that it launches.
using StepPlace = std::pair<size_t, std::optional<size_t>>;
// Makes a pass, in which it hands the issuing of each step to its argument.
using IssueStep = std::function<void(const StepPlace&, const std::function<void()>& issue)>;
using MakePass = std::function<void(const IssueStep&)>;

// A process has at most one. The constructor throws CountersUnavailable.
class Counting {
 public:
  Counting() : instructions_(profiler_.chip()) {}

  // The kernels in the order of their time, the longest first.
  std::vector<CountedKernel> count(const Plan& plan, const MakePass& make_pass);

 private:
  struct Target;

  std::vector<Target> choose_launches(const Plan& plan, const MakePass& make_pass);
  void pass_around(const Target& target, const MakePass& make_pass, LaunchWatch::Observer observer);
  [[nodiscard]] Words metrics_for(const Method& method) const;
  CounterValues read(const Words& metrics, const Target& target, const MakePass& make_pass);
  // Returns the kernel's cubin.
  std::string count_instructions(Target& target, const MakePass& make_pass);

  LaunchWatch watch_;
  RangeProfiler profiler_;
  InstructionCounter instructions_;
  bool has_worked_ = false;
  bool has_seen_tensor_cores_ = false;
};

}  // namespace runner::cuda
