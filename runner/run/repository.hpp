// Asks git about the checkout that contains an experiment file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace runner {

struct Repository {
  std::string commit;  // empty outside a checkout, and before its first commit
  // Whether the commit fails to describe what ran: a tracked file has changed, or the experiment isn't tracked. Other
  // untracked files, such as the store, don't count.
  std::optional<bool> dirty;
  std::string warning;  // set if the file is in a checkout, but git failed
};

// The state of the checkout around `file`, which must be a canonical path.
Repository repository_of(const std::filesystem::path& file);

}  // namespace runner
