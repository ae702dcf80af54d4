#include "runner/support/interrupt.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace runner {
namespace {

volatile std::sig_atomic_t received = 0;
std::array<std::atomic<int64_t>, NSIG> first_received_ms;

// The signal handler. A repeated signal kills the process, unless it comes right after the first: `timeout` sends its
// signal both to the process and to its group, and that should count as one.
extern "C" void note_signal(int number) {
  constexpr int64_t echo_ms = 300;
  timespec now{};
  static_cast<void>(clock_gettime(CLOCK_MONOTONIC, &now));
  const int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  received = number;
  int64_t first_ms = 0;
  if (first_received_ms[number].compare_exchange_strong(first_ms, now_ms) || now_ms - first_ms < echo_ms) return;
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(stop_signal, &action, nullptr);
  // Under nohup, SIGHUP is already ignored, and should stay ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

bool is_interrupted() { return received != 0; }

void throw_if_interrupted() {
  if (received != 0) throw Interrupted(received);
}

}  // namespace runner
