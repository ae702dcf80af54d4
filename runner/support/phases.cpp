#include "runner/support/phases.hpp"

#include <numeric>
#include <utility>

#include "runner/support/stopwatch.hpp"

namespace runner {
namespace {

struct Account {
  Stopwatch stopwatch;
  double counted_s = 0;
  Phase current = Phase::other;
  PhaseSeconds seconds{};

  double& of(Phase phase) { return seconds.at(static_cast<size_t>(phase)); }

  Phase switch_to(Phase phase) {
    const double now_s = stopwatch.seconds();
    of(current) += now_s - std::exchange(counted_s, now_s);
    return std::exchange(current, phase);
  }
};

Account account;

}  // namespace

InPhase::InPhase(Phase phase) : outer_(account.switch_to(phase)) {}
InPhase::~InPhase() { account.switch_to(outer_); }

PhaseSeconds take_phase_seconds() {
  account.switch_to(account.current);
  return std::exchange(account.seconds, {});
}

void attribute_wait(double waited_s, const PhaseSeconds& theirs) {
  // If the other process was busy for longer than we waited, the rest overlapped our own work, which is already
  // counted.
  const double busy_s = std::reduce(theirs.begin(), theirs.end());
  const double share = busy_s > waited_s ? waited_s / busy_s : 1;
  for (size_t i = 0; i < static_cast<size_t>(Phase::other); ++i) {
    account.seconds.at(i) += theirs.at(i) * share;
    account.of(account.current) -= theirs.at(i) * share;
  }
}

}  // namespace runner
