#include "runner/compile/cache.hpp"

#include <algorithm>
#include <random>

#include <fmt/format.h>
#include <sys/utsname.h>

#include "runner/compile/code_wire.hpp"
#include "runner/compile/probe.hpp"
#include "runner/support/files.hpp"
#include "runner/support/hash.hpp"
#include "runner/support/process.hpp"

namespace runner {
namespace {

// Raise it when `Compiled` changes, or what a recipe is compiled to.
constexpr int entry_format = 4;
constexpr size_t checksum_size = 16;

struct CacheEntry {
  std::map<std::string, std::string> inputs;
  Compiled compiled;
};
RUNNER_WIRE_FIELDS(CacheEntry, inputs, compiled)

// A header that appears in one of these places would be included in place of one that was read.
std::set<std::string> rival_paths(const Recipe& recipe, const Compiled& compiled) {
  constexpr size_t most_folders = 32;
  std::set<std::string> folders;
  for (const std::string& folder : include_folders(recipe.file)) folders.insert(folder);
  for (const auto& [path, text] : compiled.sources) {
    if (folders.size() < most_folders) folders.insert(std::filesystem::path(path).parent_path());
  }
  std::set<std::string> rivals;
  for (const auto& [path, text] : compiled.sources) {
    for (const std::string& home : folders) {
      if (!path.starts_with(home + "/")) continue;
      for (const std::string& other : folders) rivals.insert(other + path.substr(home.size()));
    }
  }
  return rivals;
}

// Code for "native" suits only the machine that compiled it.
std::string machine_for(const CodeFile& file) {
  utsname system{};
  uname(&system);
  const bool native =
      std::ranges::any_of(file.options, [](const std::string& option) { return option.ends_with("native"); });
  return static_cast<const char*>(native ? system.nodename : system.machine);
}

}  // namespace

std::filesystem::path cache_folder() {
  if (const std::string own = environment_variable("RUNNER_CACHE"); !own.empty()) return std::filesystem::absolute(own);
  std::filesystem::path caches = environment_variable("XDG_CACHE_HOME");
  if (caches.empty()) caches = std::filesystem::path(environment_variable("HOME")) / ".cache";
  return std::filesystem::absolute(caches / "runner");
}

const std::string& CodeCache::hash_of_file(const std::string& path) {
  const auto [entry, added] = hashes_.try_emplace(path);
  if (const auto bytes = added ? read_file(path) : std::nullopt) entry->second = hash_text(*bytes);
  return entry->second;
}

std::filesystem::path CodeCache::entry_of(const Recipe& recipe) {
  static const std::string probe = probing_source({{true, "", "", "", 0, {}, {}, {}, {}}, {"f"}, {}});
  const std::string source = recipe.file.inline_source ? "" : hash_of_file(recipe.file.path);
  return folder_ / hash_text(to_wire(entry_format, probe, tools_.identity, machine_for(recipe.file), recipe, source));
}

std::optional<Compiled> CodeCache::find(const Recipe& recipe) {
  const auto bytes = read_file(entry_of(recipe));
  if (!bytes || bytes->size() < checksum_size) return std::nullopt;
  std::string body = bytes->substr(checksum_size);
  if (!bytes->starts_with(hash_text(body))) return std::nullopt;
  auto entry = from_wire<CacheEntry>(std::move(body));
  for (const auto& [path, hash] : entry.inputs) {
    if (hash_of_file(path) != hash) return std::nullopt;
  }
  return std::move(entry.compiled);
}

void CodeCache::keep(const Recipe& recipe, const BuildResult& result, std::filesystem::file_time_type started) {
  CacheEntry entry{{}, result.compiled};
  for (const std::string& path : rival_paths(recipe, result.compiled)) entry.inputs[path] = hash_of_file(path);
  for (const std::string& path : result.inputs) {
    entry.inputs[path] = hash_of_file(path);
    std::error_code gone;
    if (std::filesystem::last_write_time(path, gone) > started || gone) return;
  }
  const std::string body = to_wire(entry);
  const std::filesystem::path path = entry_of(recipe);
  const std::string unfinished = fmt::format("{}.{:x}", path.string(), std::random_device()());
  std::filesystem::create_directories(folder_);
  write_file(unfinished, hash_text(body) + body);
  std::filesystem::rename(unfinished, path);
}

}  // namespace runner
