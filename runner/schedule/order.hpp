#pragma once

#include <vector>

#include "runner/plan/plan.hpp"

namespace runner {

// For each step, some earlier ones.
using Edges = std::vector<std::vector<size_t>>;

// For each of the steps, which are the plan's timed ones or a graph's, the earlier steps that CUDA finishes before it
// starts or, for a `sync`, before it returns. Only direct predecessors are listed. That a step is issued after a `sync`
// returns is left to the caller. Without `barriers`, the legacy stream is taken for one like any other.
Edges predecessors(const Plan& plan, const Operations& steps, bool barriers = true);

// Whether the next step is issued only when this one is done.
bool holds_the_host(const Plan& plan, const Operation::Action& action);

// An asynchronous upload from pageable memory. Its call returns when the source has been read, which may be before the
// data has arrived.
bool is_staged_upload(const Plan& plan, const Operation::Action& action);

// All steps but those that only order or time others.
bool is_work(const Operation::Action& action);

// Which work is sure to be done before which other starts, whether by streams, events or the host's waiting.
class Precedence {
 public:
  // Its memory grows with steps times streams. Past this, don't make one.
  static bool is_affordable(const Plan& plan, const Operations& steps) {
    return steps.size() * (plan.streams.size() + 1) <= 20'000'000;
  }

  // Unless it is `strict`, a staged upload is taken to be done when its call returns.
  Precedence(const Plan& plan, const Operations& steps, const Edges& edges, bool strict = false);

  // `earlier` must be work.
  [[nodiscard]] bool before(size_t earlier, size_t later) const {
    return clocks_[later * lanes_ + lane_of_[earlier]] > earlier;
  }
  // The last work before this step in each stream, and on the host.
  [[nodiscard]] std::vector<size_t> last_before(size_t step) const;

 private:
  size_t lanes_;
  std::vector<uint32_t> lane_of_;
  std::vector<uint32_t> clocks_;  // for each step and lane, one more than the last work before it
};

}  // namespace runner
