#include "runner/compile/headers.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "runner/compile/place.hpp"
#include "runner/compile/probe.hpp"
#include "runner/compile/scan.hpp"
#include "runner/support/files.hpp"
#include "runner/support/process.hpp"

namespace runner {
namespace {

std::string folder_of(const std::string& path) { return std::filesystem::path(path).parent_path(); }

// Every folder that might be searched for headers. Any word in the options could be one: the value of -I or -isystem,
// or an item in a list.
std::set<std::string> searched_folders(const CodeFile& file) {
  Words words = include_folders(file);
  for (const std::string& option : file.options) {
    for (const std::string& word : split(option, ",=")) {
      if (word.starts_with("-I") || !word.starts_with('-')) words.push_back(word.substr(word[0] == '-' ? 2 : 0));
    }
  }
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH"})
    std::ranges::copy(split(environment_variable(variable), ":"), std::back_inserter(words));
  std::set<std::string> folders{"/usr/include", "/usr/local/include"};
  for (const std::string& word : words) folders.insert(std::filesystem::path(working_folder) / word);
  return folders;
}

}  // namespace

Words include_folders(const CodeFile& file) {
  Words folders = file.include;
  if (file.inline_source) folders.insert(folders.begin(), file.folder);
  return folders;
}

OwnHeaders::OwnHeaders(const CodeFile& file) : folders_(include_folders(file)) {
  follow(users_source(file), file.folder);
}

void OwnHeaders::follow(const std::string& text, const std::string& folder) {
  const Scanned scanned = scan_source(text);
  if (scanned.includes_by_macro || scanned.tests_by_macro || !scanned.tested_headers.empty()) complete = false;
  tested_macros.insert(scanned.tested_macros.begin(), scanned.tested_macros.end());
  for (const Scanned::Include& include : scanned.includes) {
    Words folders = folders_;
    if (include.quoted) folders.insert(folders.begin(), folder);
    std::string path;
    for (const std::string& candidate : folders) {
      std::error_code missing;
      const auto place = std::filesystem::path(candidate) / include.name;
      if (path.empty() && is_regular_file(place, missing)) path = place;
    }
    // Headers that include each other can reach one file by ever longer paths, so reuse the path that is already known.
    for (const auto& known : text_of_path) {
      std::error_code missing;
      if (known.first.ends_with(std::filesystem::path(include.name).filename().string()) &&
          std::filesystem::equivalent(known.first, path, missing))
        path = known.first;
    }
    if (path_of_name.try_emplace(include.name, path).first->second != path) complete = false;
    if (path.empty() || text_of_path.contains(path)) continue;
    const auto header = read_file(path);
    if (!header) complete = false;
    follow(text_of_path[path] = without_byte_order_mark(header.value_or("")), folder_of(path));
  }
}

std::string without_byte_order_mark(std::string text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : std::move(text);
}

void refuse_utf16(const std::string& path, std::string_view text) {
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF") &&
      text.substr(0, 2).find('\0') == std::string_view::npos)
    return;
  throw CompileError(fmt::format("{} is in UTF-16, which compilers don't read; save it as UTF-8", path));
}

std::optional<std::set<std::string>> rival_paths(const CodeFile& file,
                                                 const std::map<std::string, std::string>& sources) {
  const std::set<std::string> folders = searched_folders(file);
  std::set<std::string> rivals;
  auto texts = sources;
  if (file.inline_source) texts[file.folder + "/"] = *file.inline_source;
  for (const auto& [path, text] : texts) {
    Scanned scanned = scan_source(text);
    if (scanned.tests_by_macro) return std::nullopt;
    Words names = std::move(scanned.tested_headers);
    for (const Scanned::Include& include : scanned.includes) names.push_back(include.name);
    // An #include of a macro could name any of the files that were read.
    for (const auto& other : scanned.includes_by_macro ? sources : decltype(texts)())
      names.push_back(std::filesystem::path(other.first).filename());
    for (const std::string& name : names) {
      rivals.insert(std::filesystem::path(folder_of(path)) / name);
      for (const std::string& folder : folders) rivals.insert(std::filesystem::path(folder) / name);
    }
  }
  return rivals;
}

}  // namespace runner
