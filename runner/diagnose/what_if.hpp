// Estimates what a change would save, by simulating the traced pass with and without it. Each step keeps the times
// that it had in the trace, except for what the change alters.
#pragma once

#include <functional>

#include "runner/diagnose/evidence.hpp"

namespace runner {

class WhatIf {
 public:
  // The evidence must have a time and a trace.
  explicit WhatIf(const Evidence& evidence);

  // What the step took of the host and of the GPU.
  [[nodiscard]] const Cost& cost_of(size_t step) const { return costs_[step]; }

  // The time saved by a plan that has the same work in the same sequence. Its streams, its waits and its kinds of
  // memory may differ.
  [[nodiscard]] double saving_us(const Plan& changed) const;
  // The time saved if `change`, which is called with each step's position, altered the steps' costs.
  [[nodiscard]] double saving_us(const std::function<void(size_t, Cost&)>& change) const;

  // How much longer the traced pass was than the simulation of the plan's own order.
  [[nodiscard]] double unexplained_us() const;

 private:
  [[nodiscard]] Cost traced_cost(size_t step, double free_at_us) const;
  [[nodiscard]] double time_us(const Edges& order, std::vector<Cost> costs) const;
  [[nodiscard]] double saving_for(double changed_us) const;

  const Evidence& evidence_;
  Edges order_;
  std::vector<Cost> costs_;
  double unchanged_us_ = 0;
};

// The time that a remedy's plan would save. Empty without a trace, or without that plan.
std::optional<double> estimated_saving_us(const Evidence& evidence, const std::optional<Plan>& changed);

}  // namespace runner
