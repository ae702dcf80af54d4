// The supervisor's end of a worker. An illegal address ruins a CUDA process for good, so the device lives in a process
// that can be replaced, and the supervisor, which owns the store, never touches it.
#pragma once

#include <optional>

#include "runner/support/process.hpp"
#include "runner/sweep/channel.hpp"

namespace runner {

// The hidden command that makes this binary a worker. The device and the number of a Schedule follow it.
constexpr std::string_view worker_command = "--worker";

// The constructor and `ask` throw DeviceUnavailable if no worker can be started, and Interrupted.
class Worker {
 public:
  explicit Worker(std::string device);

  [[nodiscard]] const DeviceInfo& device() const { return info_; }

  [[nodiscard]] const ProcessSettings& settings() const { return settings_; }

  // A worker that dies, hangs or loses its context gives a reply with that status, and is replaced at the next call.
  // So is one that was started with other settings than the plan's.
  Reply ask(const Request& request);

 private:
  Process& start();

  std::string selector_;
  ProcessSettings settings_;
  DeviceInfo info_;
  std::optional<Process> process_;
};

}  // namespace runner
