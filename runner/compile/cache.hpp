// Compiled code on disk. An entry is named for its recipe, its source and the compilers, and lists the other files that
// it was made from, with their hashes. It is written under another name and then renamed, so any number of runners can
// share the folder; one that is damaged or out of date counts as missing. Its paths are relocatable (place.hpp).
#pragma once

#include <filesystem>

#include "runner/compile/build.hpp"

namespace runner {

// $RUNNER_CACHE, else runner/ in $XDG_CACHE_HOME or ~/.cache.
std::filesystem::path cache_folder();

class CodeCache {
 public:
  CodeCache(std::filesystem::path folder, const Toolchain& tools) : folder_(std::move(folder)), tools_(tools) {}

  std::optional<Compiled> find(const Recipe& recipe);
  // Keeps nothing if an input has changed since `started`. Throws std::system_error.
  void keep(const Recipe& recipe, const BuildResult& result, std::filesystem::file_time_type started);

 private:
  std::filesystem::path entry_of(const Recipe& recipe);
  // Empty for a missing file.
  const std::string& hash_of_file(const std::string& path);

  std::filesystem::path folder_;
  const Toolchain& tools_;
  std::map<std::string, std::string> hashes_;
};

}  // namespace runner
