// The on-disk cache of compiled code. An entry's name is a hash of its recipe, its source and the compilers. The entry
// lists the other files that it was built from, with their hashes; if it is damaged or out of date, it is a miss.
//
// Entries are written under a temporary name and then renamed, so any number of runners can share the folder. The paths
// in them are relocatable (see place.hpp).
#pragma once

#include <filesystem>

#include "runner/compile/build.hpp"

namespace runner {

// The cache's folder: $RUNNER_CACHE if set, and otherwise runner/ in $XDG_CACHE_HOME or ~/.cache.
std::filesystem::path cache_folder();

class CodeCache {
 public:
  CodeCache(std::filesystem::path folder, const Toolchain& tools) : folder_(std::move(folder)), tools_(tools) {}

  // The cached result for a recipe, if there is a valid one.
  std::optional<Compiled> find(const Recipe& recipe);
  // Stores a result, unless one of its inputs has changed since `started`. Throws std::system_error.
  void keep(const Recipe& recipe, const BuildResult& result, std::filesystem::file_time_type started);

 private:
  std::filesystem::path entry_of(const Recipe& recipe);
  // The result in an entry's file, unless the file is missing or damaged, or one of the result's inputs has changed.
  std::optional<Compiled> read_if_current(const std::filesystem::path& file, const Recipe& recipe);
  // The hash of a file's contents, computed once. Empty if the file is missing.
  const std::string& hash_of_file(const std::string& path);

  std::filesystem::path folder_;
  const Toolchain& tools_;
  std::map<std::string, std::string> hashes_;
};

}  // namespace runner
