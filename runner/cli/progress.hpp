// Shows a run's progress on standard error.
#pragma once

#include <string>

#include "runner/run/supervisor.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner {

// On a terminal, this is one line that is redrawn. Elsewhere, a plain line is printed now and then.
class ProgressLine {
 public:
  ProgressLine(std::string experiment, bool predicted);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void update(const Progress& progress);
  // Prints other text without garbling the progress line.
  void notice(const std::string& lines);

 private:
  void clear() noexcept;

  std::string experiment_, stage_;
  bool predicted_;
  bool terminal_;
  Stopwatch stopwatch_;
  double next_print_s_ = 0;
  bool drawn_ = false;
  bool announced_end_ = false;
};

// Calls run_sweep() with a ProgressLine. `unfinished` is the run to resume, if any.
RunResult run_with_progress(Sweep& sweep, const Invocation& invocation, Worker& worker, Store& store,
                            const std::optional<RunRecord>& unfinished = std::nullopt);

// The text of the line: "overlap_sweep: 12 of 54 measured, about 9 s left".
std::string progress_text(const std::string& experiment, const Progress& progress, bool predicted, double elapsed_s);

}  // namespace runner
