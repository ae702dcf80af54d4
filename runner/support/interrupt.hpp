// Turns Ctrl-C and similar signals into an orderly stop. The handler only sets a flag, which long loops poll.
#pragma once

#include <csignal>
#include <exception>

namespace runner {

// Thrown by throw_if_interrupted() to unwind to the command's top level.
struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

// The signal with which a runner stops the runners that it started. It can't forward the user's own signal: the
// children may have received that too, and a second one would kill them at once.
constexpr int stop_signal = SIGUSR1;

// Installs the handlers. From then on, SIGINT, SIGTERM, SIGHUP and `stop_signal` request an orderly stop. Sending the
// same signal a second time kills the process at once.
void catch_interrupts();

bool is_interrupted();
void throw_if_interrupted();

}  // namespace runner
