// Nothing that one point sets may reach another. A function can set too much to undo it item by item, so the process is
// only watched, and is replaced if it has changed.
#pragma once

#include <string>
#include <vector>

#include "runner/device/device.hpp"

namespace runner::cuda {

struct WearLog {
  Wear wear = Wear::none;
  int64_t loaded_objects = 0;
  double lost_device_bytes = 0;
  double lost_host_bytes = 0;
};

// Compares the process before a plan's code is loaded with the process after all of the plan is gone.
class WearWatch {
 public:
  WearWatch(const Plan& plan, std::vector<void*> buffers, WearLog& log);
  WearWatch(const WearWatch&) = delete;
  WearWatch& operator=(const WearWatch&) = delete;
  ~WearWatch();

 private:
  struct Reading {
    std::string settings;
    double free_device_bytes = 0;
    double used_host_bytes = 0;
  };

  [[nodiscard]] Reading read() const;
  [[nodiscard]] bool is_spent();

  const Plan& plan_;
  std::vector<void*> buffers_;
  WearLog& log_;
  std::optional<Reading> before_;  // only for a plan with functions
};

}  // namespace runner::cuda
