// The supervisor's part in an experiment that has `program`: it measures its points, and traces and diagnoses them.
#pragma once

#include "runner/program/program_runner.hpp"
#include "runner/run/recorder.hpp"
#include "runner/run/supervisor.hpp"

namespace runner {

class ProgramPoints {
 public:
  // `chosen_gpu` is whether the user chose the worker's GPU, so that the program is to see no other. For `runner
  // trace`, the program `runs_once`, under the tracer and with its output shown.
  ProgramPoints(Worker& worker, const Listener& listener, bool chosen_gpu, bool runs_once);

  // Throws Interrupted, unless the program runs once.
  // Returns whether the plan needed another build. A failure is kept for measure().
  bool build(const Plan& plan);
  Measurement measure(const Plan& plan);
  // Returns what stores the trace, which must be called in a Transaction.
  std::function<void(Recorder&)> trace(uint32_t position, const Plan& plan);

 private:
  [[nodiscard]] std::optional<BusRates> bus_rates();

  Worker& worker_;
  const Listener& listener_;
  bool runs_once_;
  ProgramRunner runner_;
  std::optional<TracedProgram> only_run_;
  std::optional<BusRates> bus_rates_;
  std::set<std::string> told_;  // the notes that the user has had
};

}  // namespace runner
