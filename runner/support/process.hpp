#pragma once

#include <map>
#include <optional>
#include <string>

#include <sys/types.h>

#include "runner/support/text.hpp"

namespace runner {

using Environment = std::map<std::string, std::string>;

// Empty if it isn't set.
std::string environment_variable(const char* name);

std::string host_name();

// Opens /dev/null in place of a standard input, output or error that is closed. Otherwise the next file or socket to be
// opened would get its number, and with it whatever is printed.
void fill_closed_standard_streams();

struct ChildSetup {
  enum class Errors : uint8_t { shown, dropped, to_socket };

  // Where the child finds its end of the socket. If that isn't its standard output, that goes to our standard error.
  int descriptor = 1;
  Errors errors = Errors::shown;
  Environment environment;  // on top of ours
};

// A program started without a shell and joined to this process by a socket. It is killed when its owner goes.
class Process {
 public:
  // Its standard input is empty. Throws std::system_error.
  Process(const Words& command, const ChildSetup& setup);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] int socket() const { return socket_; }
  [[nodiscard]] pid_t id() const { return id_; }

  // All that it writes to the socket.
  [[nodiscard]] std::string read_all() const;

  // The status, as waitpid gives it. Call at most once.
  int wait();

 private:
  pid_t id_ = 0;
  int socket_ = -1;
};

// Replaces this process by the command. It returns only if that fails, with errno.
int become(Words command, const Environment& environment);

// "exited with code 3", "was killed by signal 11 (Segmentation fault)".
std::string describe_exit(int status);

// What the command printed, or nothing if it is missing or fails.
std::optional<std::string> output_of(const Words& command);

}  // namespace runner
