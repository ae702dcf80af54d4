// Provides the outputs of other points that `verify` compares a point with. Each output comes from a separate pass, so
// that a crash in it isn't blamed on the point being verified. Outputs are kept in the supervisor, in in-memory files,
// so that they outlive workers.
#pragma once

#include <cstdio>
#include <list>

#include "runner/planner/sweep.hpp"
#include "runner/worker/worker.hpp"

namespace runner {

// The outcome for a point that can't even be tried: its code doesn't compile or fit its arguments, or it exceeds a
// limit of the device. Empty if it can run.
std::optional<Measurement> obstacle_to(const Plan& plan, const DeviceInfo& device);

// A buffer's contents after one pass of a plan, from `from` to its end, in an in-memory file that this object owns.
struct SavedOutput {
  SavedOutput(Worker& worker, const Plan& plan, const Address& from);
  explicit SavedOutput(Measurement failure) : outcome(std::move(failure)) {}

  std::unique_ptr<FILE, int (*)(FILE*)> memory{nullptr, std::fclose};
  ArrayFile file;
  Measurement outcome;  // only its status and error are set
};

// A cache of other points' outputs, which drops the least recently used.
class References {
 public:
  References(const Sweep& sweep, Worker& worker) : sweep_(sweep), worker_(worker) {}

  // Replaces each reference to another point in the plan's checks with a file of that point's output. If that fails, it
  // returns the outcome to record for this point.
  std::optional<Measurement> provide(Plan& plan);

 private:
  struct Output {
    std::tuple<PlanHash, std::string, int64_t> key;
    SavedOutput saved;
  };

  const Output& output_of(const Check::Elsewhere& place);
  void forget_oldest();

  const Sweep& sweep_;
  Worker& worker_;
  std::list<Output> outputs_;  // most recently used first
};

}  // namespace runner
