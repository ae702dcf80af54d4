// Hands the commands that are written in Python, such as `runner report`, to the runner_reports package.
#include <cstring>
#include <filesystem>

#include <fmt/format.h>
#include <unistd.h>

#include "runner/cli/commands.hpp"
#include "runner/support/process.hpp"

namespace runner {
namespace {

// Picks the Python interpreter. A checkout links its virtual environment into share/, and a wheel installs the binary
// beside its Python.
std::string python_for(const std::filesystem::path& prefix) {
  if (std::string named = environment_variable("RUNNER_PYTHON"); !named.empty()) return named;
  for (const char* place : {"share/runner/venv/bin/python3", "bin/python3"}) {
    if (std::filesystem::exists(prefix / place)) return prefix / place;
  }
  return "python3";
}

}  // namespace

void start_script(const Words& arguments) {
  const std::filesystem::path binary = std::filesystem::read_symlink("/proc/self/exe");
  const std::filesystem::path prefix = binary.parent_path().parent_path();
  std::string search_path = prefix / "share/runner/python";
  if (const std::string theirs = environment_variable("PYTHONPATH"); !theirs.empty()) search_path += ':' + theirs;
  // -P keeps Python from importing modules from the working folder.
  Words command{python_for(prefix), "-P", "-m", "runner_reports"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const int error = become(command, {{"PYTHONPATH", search_path}, {"RUNNER_BINARY", binary}});
  throw std::runtime_error(
      fmt::format("'{}' needs Python 3.11 or later, and {} can't be started: {}; name one in RUNNER_PYTHON",
                  arguments[0], command[0], std::strerror(error)));
}

}  // namespace runner
