// The supervisor's end of a worker. An illegal address ruins a CUDA process for good, so the device lives in a process
// that can be replaced, and the supervisor, which owns the store, never touches it.
#pragma once

#include <functional>
#include <optional>

#include "runner/support/process.hpp"
#include "runner/sweep/channel.hpp"

namespace runner {

// The hidden command that makes this binary a worker. The device and the number of a Schedule follow it.
constexpr std::string_view worker_command = "--worker";

// The constructor, `wait_until_ready` and `ask` throw DeviceUnavailable if no worker can be started, and Interrupted.
class Worker {
 public:
  explicit Worker(std::string device);

  [[nodiscard]] const DeviceInfo& device() const { return info_; }

  [[nodiscard]] const ProcessSettings& settings() const { return settings_; }

  // The device is known from the start, but is still being opened.
  void wait_until_ready();

  // A worker that dies, hangs or loses its context gives a reply with that status, and is replaced at the next call.
  // So is one that was started with other settings than the plan's.
  // `meanwhile` is called once the request is on its way.
  Reply ask(const Request& request, const std::function<void()>& meanwhile = nullptr);

  // Tells it to end, which takes a while with a GPU, and doesn't wait for that. Nothing can be asked afterwards.
  void dismiss();

 private:
  Process& start();
  void receive_hello(Process& process);

  std::string selector_;
  ProcessSettings settings_;
  DeviceInfo info_;
  std::optional<Process> process_;
  bool ready_ = false;
};

}  // namespace runner
