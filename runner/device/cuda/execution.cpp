#include "runner/device/cuda/execution.hpp"

#include <cerrno>
#include <ctime>
#include <system_error>

#include "runner/plan/gating.hpp"

namespace runner::cuda {
namespace {

// Of all the process's threads, the driver's among them.
int64_t cpu_time_ns() {
  timespec time{};
  if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time) != 0) {
    throw std::system_error(errno, std::generic_category(), "reading the CPU time");
  }
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void run_untimed(Calls& calls) {
  if (calls.size() == 0) return;
  std::vector<double> no_timers;
  calls.issue_all({Stopwatch(), no_timers});
  synchronize();
}

}  // namespace

Execution::Execution(const Plan& plan, Workshop& workshop)
    : plan_(plan),
      workshop_(workshop),
      handles_(plan, workshop.pool.provide(plan)),
      before_each_(plan, plan.before_each, handles_),
      steps_(plan, plan.steps, handles_) {
  for (const size_t stream : timed_streams(plan)) gated_streams_.push_back(handles_.streams[stream]);
  if (gated_streams_.empty()) gated_streams_.push_back(cudaStreamLegacy);
  for (const Operation& operation : plan.steps) {
    if (const auto* elapsed = std::get_if<Elapsed>(&operation.action)) elapsed_.push_back(*elapsed);
  }
  fill_buffers(false);
  Calls setup(plan, plan.setup, handles_);
  run_untimed(setup);
}

void Execution::fill_buffers(bool only_those_to_reset) {
  bool filled = false;
  for (size_t i = 0; i < plan_.buffers.size(); ++i) {
    if (only_those_to_reset && !plan_.buffers[i].reset) continue;
    workshop_.scratch.fill(plan_.buffers[i], handles_.buffers[i]);
    filled = true;
  }
  if (filled) synchronize();
}

// Leaves the device idle, so that none of this is in the sample.
void Execution::prepare_pass() {
  fill_buffers(true);
  run_untimed(before_each_);
  if (plan_.method.cache == Cache::warm) return;
  workshop_.scratch.overwrite_cache();
  synchronize();
}

template <class IssueSteps>
Sample Execution::pass(bool gated, const IssueSteps& issue_steps) {
  prepare_pass();
  Sample sample;
  sample.timers_us.resize(plan_.timers.size());
  if (gated) workshop_.gate.close(gated_streams_);

  // Reading CPU time is a system call, so it stays outside the wall clock.
  const int64_t cpu_before_ns = cpu_time_ns();
  const Stopwatch stopwatch;
  issue_steps(Marks{stopwatch, sample.timers_us});
  sample.issue_us = stopwatch.microseconds();
  if (gated) workshop_.gate.open(gated_streams_);
  synchronize();
  sample.wall_us = stopwatch.microseconds();
  sample.cpu_us = static_cast<double>(cpu_time_ns() - cpu_before_ns) / 1e3;

  if (gated) sample.gpu_us = workshop_.gate.elapsed();
  for (const Elapsed& elapsed : elapsed_) {
    sample.timers_us[elapsed.timer] =
        elapsed_us(handles_.events[elapsed.from_event].get(), handles_.events[elapsed.to_event].get());
  }
  return sample;
}

// Ungated, since whatever the driver sets up on first use could deadlock behind the gate.
void Execution::warm_up() {
  pass(false, [&](const Marks& marks) { steps_.issue_all(marks); });
}

Sample Execution::sample() {
  return pass(plan_.method.gated(), [&](const Marks& marks) { steps_.issue_all(marks); });
}

Trace Execution::trace() {
  if (!workshop_.tracer) throw TraceUnavailable("tracing wasn't started");
  Tracer& tracer = *workshop_.tracer;
  pass(plan_.method.gated(), [&](const Marks& marks) {
    for (size_t step = 0; step < steps_.size(); ++step) {
      tracer.enter_step(step);
      steps_.issue(step, marks);
      tracer.leave_step();
    }
  });
  return tracer.collect();
}

}  // namespace runner::cuda
