#pragma once

#include <csignal>
#include <exception>

namespace runner {

struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

// How a runner stops those that it started. They may have had the user's signal too, and a second would end them at
// once.
constexpr int stop_signal = SIGUSR1;

// From here on, SIGINT, SIGTERM and SIGHUP ask for an orderly stop. The same signal, later, ends the process at once.
void catch_interrupts();

bool is_interrupted();
void throw_if_interrupted();

}  // namespace runner
