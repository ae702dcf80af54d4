// Asks git about the checkout that holds an experiment.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace runner {

struct Repository {
  std::string commit;  // empty outside a checkout, and before its first commit
  // Whether the commit doesn't tell what ran: a tracked file has changed, or the experiment isn't tracked. Other
  // untracked files, such as the store, don't count.
  std::optional<bool> dirty;
  std::string warning;  // set if the file is in a checkout but git can't say
};

// `file` is a canonical path.
Repository repository_of(const std::filesystem::path& file);

}  // namespace runner
