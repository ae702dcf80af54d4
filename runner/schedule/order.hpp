// CUDA's ordering rules: which steps are done before which others start, through streams, events and the host's waits.
#pragma once

#include <span>
#include <vector>

#include "runner/plan/plan.hpp"

namespace runner {

// For each step, a list of earlier steps.
using Edges = std::vector<std::vector<size_t>>;

// Which order is meant. Some calls wait in practice though CUDA doesn't promise it, such as an asynchronous copy of
// pageable memory. Times follow the `observed` order, while a correct program relies only on the `promised` one.
enum class Order : uint8_t {
  observed,
  promised,
  without_barriers,  // as observed, but as if the legacy stream were a stream like any other
};

// For each step, the earlier steps that CUDA finishes directly before it starts or, for a `sync`, before it returns.
// `steps` are the plan's timed steps, or a graph's. That a step is issued only after a `sync` returns isn't listed.
Edges predecessors(const Plan& plan, const Operations& steps, Order order = Order::observed);

// Whether, in practice, the next step is issued only when this one is done.
bool blocks_host(const Plan& plan, const Operation::Action& action);

// Whether the step waits for something in practice that CUDA doesn't promise to wait for.
bool waits_without_promise(const Plan& plan, const Operation::Action& action);

// Whether the step does something, unlike those that only order or time others.
bool is_work(const Operation::Action& action);

// Answers whether one step is done before another starts, by a vector clock for each step. A clock has a lane for each
// stream, and one for the host.
class Precedence {
 public:
  // `more` has edges to add to CUDA's. The result is empty if the steps are so many, in so many streams that wait for
  // each other, that it would take too much memory.
  static std::optional<Precedence> of(const Plan& plan, const Operations& steps, Order order = Order::observed,
                                      const Edges& more = {});

  // `earlier` must be work.
  [[nodiscard]] bool before(size_t earlier, size_t later) const;
  // The last work before this step in each stream, and on the host.
  [[nodiscard]] std::vector<size_t> last_before(size_t step) const;

 private:
  struct Tick {
    uint32_t lane = 0;
    uint32_t step = 0;  // the last work in that lane that is done
  };
  class Clock;

  [[nodiscard]] std::span<const Tick> clock_of(size_t step) const {
    return std::span(ticks_).subspan(starts_[step], starts_[step + 1] - starts_[step]);
  }

  std::vector<uint32_t> lane_of_;
  std::vector<Tick> ticks_;        // the steps' clocks one after another, each sorted by lane and without idle lanes
  std::vector<size_t> starts_{0};  // where each clock starts in `ticks_`
};

}  // namespace runner
