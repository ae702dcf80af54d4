// Where this process's time goes, for --verbose. Only its main thread keeps the account.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace runner {

enum class Phase : uint8_t {
  start,
  plan,
  compile,
  allocate,
  fill,
  verify,
  sample,
  telemetry,
  trace,
  diagnose,
  store,
  other
};
constexpr std::array<std::string_view, 12> phase_names{"start",  "plan",      "compile", "allocate", "fill",  "verify",
                                                       "sample", "telemetry", "trace",   "diagnose", "store", "other"};

using PhaseSeconds = std::array<double, phase_names.size()>;

// Time counts for the innermost one that is alive.
class InPhase {
 public:
  explicit InPhase(Phase phase);
  InPhase(const InPhase&) = delete;
  InPhase& operator=(const InPhase&) = delete;
  ~InPhase();

 private:
  Phase outer_;
};

// Since the last call, or the start of the process.
PhaseSeconds take_phase_seconds();

// Puts time that this process spent waiting for another down to what that one did.
void attribute_wait(double waited_s, const PhaseSeconds& theirs);

}  // namespace runner
