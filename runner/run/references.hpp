// The outputs that points are verified against. Each comes from a pass of its own, so that a crash there isn't put down
// to the point that needs it. They are files in the supervisor's memory, and so outlive workers.
#pragma once

#include <cstdio>
#include <list>

#include "runner/planner/sweep.hpp"
#include "runner/worker/worker.hpp"

namespace runner {

// Why a point can't even be tried: its code doesn't compile or fit, or it is past a limit of the device.
std::optional<Measurement> obstacle_to(const Plan& plan, const DeviceInfo& device);

// The rest of a buffer after one pass of a plan, in a file that lasts as long as this does.
struct SavedOutput {
  SavedOutput(Worker& worker, const Plan& plan, const Address& from);
  explicit SavedOutput(Measurement failure) : outcome(std::move(failure)) {}

  std::unique_ptr<FILE, int (*)(FILE*)> memory{nullptr, std::fclose};
  ArrayFile file;
  Measurement outcome;  // only its status and error
};

class References {
 public:
  References(const Sweep& sweep, Worker& worker) : sweep_(sweep), worker_(worker) {}

  // Puts a file in the place of each other point in the plan's checks, or tells why that can't be done.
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
  std::list<Output> outputs_;  // the latest used is first
};

}  // namespace runner
