#pragma once

#include <exception>

namespace runner {

struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

// From here on, SIGINT, SIGTERM and SIGHUP ask for an orderly stop. The same signal again ends the process at once.
void catch_interrupts();

void throw_if_interrupted();

}  // namespace runner
