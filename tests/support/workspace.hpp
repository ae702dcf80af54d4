#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include <sys/types.h>

#include "runner/support/text.hpp"
#include "tests/support/check.hpp"

namespace runner::test {

struct Finished {
  int code = 0;  // 128 more than the signal, if one ended it
  std::string out, err;
};

struct Started {
  pid_t id = 0;
  std::filesystem::path out, err;

  [[nodiscard]] Finished wait() const;
};

// A temporary folder in which a program of the build is run as a user would run it.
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

  // NAME=VALUE, for every later command.
  void set_variable(const std::string& assignment) { variables_.push_back(assignment); }

  Started start(const Words& arguments);
  Finished run(const Words& arguments) { return start(arguments).wait(); }
  Finished run_other(const Words& command) { return start_command(command).wait(); }

  // As a user who is bound by files' permissions, which root isn't.
  Finished run_unprivileged(const Words& arguments);
  // A shell script that may mount things, unseen by others. It finds the program in $0.
  Finished run_mounting(const std::string& script) {
    return run_other({"unshare", "-rm", "sh", "-ec", script, program_});
  }
  // Some systems let only root do that. Says so, if this is one.
  bool can_mount();

  // Runs the text as test.yaml; `predict` does so on the model.
  Finished run_text(const std::string& text, const Words& options = {});
  Finished predict(const std::string& text, Words options = {});

  // As the sqlite3 shell prints it, without the last newline.
  [[nodiscard]] std::string query(const std::string& sql, const std::string& store = "results.db") const;
  [[nodiscard]] double number(const std::string& sql) const { return std::stod(query(sql)); }

  // Fails the test after half a minute.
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
