// The supervisor's end of a worker. An illegal address ruins a CUDA process for good, so the device lives in a process
// that can be replaced, and the supervisor, which owns the store, never touches it.
#pragma once

#include <functional>
#include <optional>

#include "runner/support/process.hpp"
#include "runner/worker/channel.hpp"

namespace runner {

// The hidden command that makes this binary a worker. The device, the number of a Schedule and that of a Use follow it.
constexpr std::string_view worker_command = "--worker";

// The constructor, `wait_until_ready` and `ask` throw DeviceUnavailable if no worker can be started, and Interrupted.
class Worker {
 public:
  // A worker that is `watched` by another tool, such as a profiler, doesn't warm up the GPU, has no time limit, and
  // ends in an orderly way, so that the tool can write what it has collected.
  enum class Use : uint8_t { timing, watched };

  explicit Worker(std::string device, Use use = Use::timing);

  [[nodiscard]] const DeviceInfo& device() const { return info_; }

  [[nodiscard]] const ProcessSettings& settings() const { return settings_; }

  // The device is known from the start, but is still being opened.
  void wait_until_ready();

  // A worker that dies, hangs or loses its context gives a reply with that status, and is replaced at the next call.
  // So is one that was started with other settings than the plan's.
  // A point is tried again where a worn process may be why it failed, and where `state: auto` asks for that.
  // `meanwhile` is called once the request is on its way.
  Reply ask(const Request& request, const std::function<void()>& meanwhile = nullptr);

  // Tells it to end, which takes a while with a GPU, and doesn't wait for that. Nothing can be asked afterwards.
  void dismiss();
  // Ends the present process, and waits for that.
  void retire();

 private:
  Process& start();
  Hello receive_hello(Process& process);
  Reply exchange(const Request& request, const std::function<void()>& meanwhile);

  std::string selector_;
  Use use_;
  Environment hiding_other_gpus_;
  ProcessSettings settings_;
  DeviceInfo info_;
  std::optional<Process> process_;
  bool ready_ = false;
};

}  // namespace runner
