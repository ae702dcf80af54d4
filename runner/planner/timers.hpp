// The marks and elapsed times of one plan.
//
// A device reads elapsed times after the pass, when an event holds only its last record. An `elapsed` in a loop needs
// the records of its own turn, so the planner gives each of those records an event of its own. The steps make the same
// calls as before, and devices, the model and the rules need to know nothing about turns.
#pragma once

#include <map>

#include "runner/plan/plan.hpp"

namespace runner {

struct LoopStep;

// One turn of the innermost loop around a step.
struct Turn {
  const LoopStep* loop = nullptr;  // null outside any loop
  int64_t serial = 0;              // no other turn of the plan has the same
};

class Timers {
 public:
  explicit Timers(Plan& plan) : plan_(plan) {}

  // Each adds an entry to Plan::timers, and returns its index. They throw InputError if the name is taken already,
  // unless that was by an `elapsed` in another turn of the same loop.
  size_t add_mark(const std::string& name, Span span) { return add_elapsed(name, span, {}); }
  size_t add_elapsed(const std::string& name, Span span, Turn turn);

  // Call this last, when the events of every `elapsed` are known to be recorded among the timed steps. Throws
  // InputError.
  void separate_turns();

 private:
  // For each event, the steps that record it.
  using Records = std::vector<std::vector<size_t>>;

  [[nodiscard]] size_t record_read_by(size_t step, size_t event, const Records& records) const;

  struct Use {
    Turn latest;
    int64_t count = 0;
  };

  Plan& plan_;
  std::map<std::string, Use> uses_;
};

}  // namespace runner
