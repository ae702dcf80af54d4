#pragma once

#include <optional>
#include <string>

#include <sys/types.h>

#include "runner/support/text.hpp"

namespace runner {

// A program started without a shell and joined to this process by a socket. It is killed when its owner goes.
class Process {
 public:
  // The child finds its end of the socket at `child_descriptor`. Its standard input is empty, and what else it prints
  // goes to our standard error, or nowhere if `quiet`. Throws std::system_error.
  Process(const Words& command, int child_descriptor, bool quiet);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] int socket() const { return socket_; }
  [[nodiscard]] pid_t id() const { return id_; }

  // The status, as waitpid gives it. Call at most once.
  int wait();

 private:
  pid_t id_ = 0;
  int socket_ = -1;
};

// "exited with code 3", "was killed by signal 11 (Segmentation fault)".
std::string describe_exit(int status);

// What the command printed, or nothing if it is missing or fails.
std::optional<std::string> output_of(const Words& command);

}  // namespace runner
