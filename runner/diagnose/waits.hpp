// Works out what each traced step waited for before it started.
#pragma once

#include "runner/diagnose/evidence.hpp"

namespace runner {

// Why a traced step didn't start sooner.
struct Delay {
  enum class Cause : uint8_t { none, host, step, barrier, engine, room, queue, unknown };

  Cause cause = Cause::none;
  std::optional<size_t> step;  // the step that it waited for, or that blocked the host
  double wait_us = 0;          // how long this cause alone kept it from starting
};

// One delay for each step. Empty without a trace, or if the steps are too many.
std::vector<Delay> delays_of(const Evidence& evidence);

// "the default stream's barrier behind 'scale' (line 7)". Empty if there was no wait.
std::string describe(const Plan& plan, const Delay& delay);

}  // namespace runner
