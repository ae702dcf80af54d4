// Plans a stored run again, so that `runner explain` can choose among its points and make control runs.
#pragma once

#include <map>

#include "runner/cli/options.hpp"
#include "runner/run/control.hpp"
#include "runner/store/read.hpp"

namespace runner {

// A stored run's experiment, planned again from its stored text, on the device that it ran on or one like it.
class Replay {
 public:
  // If --only has errors, it prints them and throws UsageError.
  Replay(const StoredRun& run, const Options& options);

  // Whether --only keeps the point.
  [[nodiscard]] bool is_chosen(const StoredPoint& point) const;

  // Makes the finding's control run. The result is empty if its remedy takes judgement, or if there is an obstacle.
  std::optional<Control> control(const StoredPoint& point, const FindingRecord& finding);

  // Why control runs that were asked for couldn't be made, if so.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 private:
  void start_worker(const std::string& device);

  const StoredRun& run_;
  bool filters_;
  std::optional<Worker> worker_;
  std::optional<Sweep> sweep_;
  std::map<std::string, uint32_t> position_of_params_;
  std::string unusable_, obstacle_;
  std::map<std::pair<PlanHash, PlanHash>, Control> done_;
};

}  // namespace runner
