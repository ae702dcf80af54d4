#include "runner/run/repository.hpp"

#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include "runner/support/process.hpp"

namespace runner {
namespace {

bool is_in_checkout(std::filesystem::path path) {
  std::error_code ignored;
  while (path.has_relative_path()) {
    path = path.parent_path();
    if (exists(path / ".git", ignored)) return true;
  }
  return false;
}

// Runs a failed command again to get its error message, as one line. git's messages often include the remedy.
std::string complaint_of(const Words& command) {
  try {
    const Process process(command, {STDOUT_FILENO, ChildSetup::Errors::to_socket, {}});
    return joined(split(process.read_all(), "\n\t"), " ");
  } catch (const std::system_error& error) {
    return error.what();
  }
}

}  // namespace

Repository repository_of(const std::filesystem::path& file) {
  const auto git = [&](const Words& arguments) {
    Words command{"git", "--no-optional-locks", "--literal-pathspecs", "-C", file.parent_path().string()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
  };
  Repository repository;
  const auto warn = [&](std::string_view loss, const Words& command) {
    const std::string complaint = is_in_checkout(file) ? complaint_of(command) : "";
    if (!complaint.empty()) repository.warning = fmt::format("{} for {}: {}", loss, file.string(), complaint);
  };
  // With --quiet, git prints no error for a checkout that has no commit yet.
  const Words head = git({"rev-parse", "--verify", "--quiet", "HEAD"});
  const Words status = git({"status", "--porcelain", "--untracked-files=no"});
  const auto commit = output_of(head);
  if (!commit) {
    warn("no git commit is stored", head);
    return repository;
  }
  repository.commit = trimmed(*commit);
  if (const auto changes = output_of(status)) {
    repository.dirty =
        !changes->empty() || !output_of(git({"ls-files", "--error-unmatch", "--", file.filename().string()}));
  } else {
    warn("whether the git checkout has changes isn't stored", status);
  }
  return repository;
}

}  // namespace runner
