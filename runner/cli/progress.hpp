#pragma once

#include <string>

#include "runner/run/supervisor.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner {

// On standard error: one line that is redrawn on a terminal, and a plain line now and then elsewhere.
class ProgressLine {
 public:
  ProgressLine(std::string experiment, bool predicted);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  void update(const Progress& progress);
  void notice(const std::string& lines);

 private:
  void clear() noexcept;

  std::string experiment_;
  bool predicted_;
  bool terminal_;
  Stopwatch stopwatch_;
  double next_print_s_ = 0;
  bool drawn_ = false;
  bool announced_end_ = false;
};

RunResult run_with_progress(const Sweep& sweep, const Invocation& invocation, Worker& worker, Store& store,
                            const std::optional<RunRecord>& unfinished = std::nullopt);

// "overlap_sweep: 12 of 54 measured, about 9 s left"
std::string progress_text(const std::string& experiment, const Progress& progress, bool predicted, double elapsed_s);

}  // namespace runner
