// Helpers for end-to-end tests, which run a built binary in a temporary folder and query its store.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include <sys/types.h>

#include "runner/support/text.hpp"
#include "tests/support/check.hpp"

namespace runner::test {

// The exit code and output of a command.
struct Finished {
  int code = 0;  // 128 plus the signal's number, if a signal ended it
  std::string out, err;
};

// A running command, and the files that its output goes to.
struct Started {
  pid_t id = 0;
  std::filesystem::path out, err;

  [[nodiscard]] Finished wait() const;
};

// A temporary folder in which a built program is run as a user would run it.
class Workspace {
 public:
  explicit Workspace(const std::string& program = "runner");
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  [[nodiscard]] std::string program() const { return program_; }
  void write(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& name) const;

  // Sets an environment variable, given as NAME=VALUE, for every later command.
  void set_variable(const std::string& assignment) { variables_.push_back(assignment); }

  Started start(const Words& arguments);
  Finished run(const Words& arguments) { return start(arguments).wait(); }
  // Runs another program in the folder.
  Finished run_other(const Words& command) { return start_command(command).wait(); }

  // Runs the program as a user to whom file permissions apply, which they don't to root.
  Finished run_unprivileged(const Words& arguments);
  // Runs a shell script in its own mount namespace. The script finds the program in $0.
  Finished run_mounting(const std::string& script) {
    return run_other({"unshare", "-rm", "sh", "-ec", script, program_});
  }
  // Whether run_mounting() works, which on some systems needs root. Prints a message if it doesn't.
  bool can_mount();

  // Writes the text to test.yaml and runs it. predict() runs it on the model.
  Finished run_text(const std::string& text, const Words& options = {});
  Finished predict(const std::string& text, Words options = {});

  // A query's result as the sqlite3 shell prints it, without the last newline.
  [[nodiscard]] std::string query(const std::string& sql, const std::string& store = "results.db") const;
  [[nodiscard]] double number(const std::string& sql) const { return std::stod(query(sql)); }

  // Waits until a query returns rows. Fails the test after half a minute.
  void wait_for_rows(const std::string& sql) const;

 private:
  Started start_command(const Words& command);

  std::filesystem::path program_, folder_;
  Words variables_;
  int commands_ = 0;
};

void wait_until(const std::function<bool()>& condition);

Words shipped_experiments();

// The nvcc that the runner would use.
std::string nvcc_path();

// The absolute path of a file in the source tree.
std::string source_path(const std::string& relative);

}  // namespace runner::test
