#include "runner/sweep/interrupt.hpp"

#include <csignal>

namespace runner {
namespace {

volatile std::sig_atomic_t received = 0;

extern "C" void note_signal(int number) { received = number; }

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(stop_signal, &action, nullptr);
  // Under nohup it is ignored, and stays so.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool is_interrupted() { return received != 0; }

void throw_if_interrupted() {
  if (received != 0) throw Interrupted(received);
}

}  // namespace runner
