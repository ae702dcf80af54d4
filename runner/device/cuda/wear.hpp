// Keeps one point from affecting the next. A user's host function can change too many things to undo one by one, such
// as device limits, the environment and threads. So the worker only detects such changes, which are called "wear", and
// is replaced if it finds any.
#pragma once

#include <string>
#include <vector>

#include "runner/device/device.hpp"

namespace runner::cuda {

// The wear that has built up in this process over all its points.
struct WearLog {
  Wear wear = Wear::none;
  int64_t loaded_objects = 0;
  double lost_device_bytes = 0;
  double lost_host_bytes = 0;
};

// Compares the process before a plan's code is loaded with the process after the plan is destroyed. The destructor
// records the result in the log.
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
  std::optional<Reading> before_;  // only for a plan with host functions
};

}  // namespace runner::cuda
