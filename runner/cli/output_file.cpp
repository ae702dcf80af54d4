#include "runner/cli/output_file.hpp"

#include <fstream>

#include <fmt/format.h>

#include "runner/support/failure.hpp"
#include "runner/support/json.hpp"

namespace runner {
namespace {

// Whether a file is a JSON object with this key. Values are discarded while parsing, since a trace can be large.
bool is_json_with_key(const std::filesystem::path& path, std::string_view key) {
  bool found = false;
  const auto note_key = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth == 1 && event == Json::parse_event_t::key) found = found || parsed == key;
    return depth < 2;
  };
  return Json::parse(std::ifstream(path), note_key, /*allow_exceptions=*/false).is_object() && found;
}

// Whether this is a store's -wal or -shm file. Those come and go, and may be empty while the store is in use.
bool belongs_to_a_store(const std::string& path) {
  std::error_code ignored;
  return (path.ends_with("-wal") || path.ends_with("-shm")) &&
         std::filesystem::exists(path.substr(0, path.rfind('-')), ignored);
}

}  // namespace

void check_output(const std::filesystem::path& path, const OutputKind& kind) {
  std::error_code ignored;
  if (!is_directory(absolute(path).parent_path(), ignored) || is_directory(path, ignored))
    throw UsageError(fmt::format("{} can't be written: it must be a file in a folder that exists", path.string()));
  const bool has_contents = is_regular_file(path, ignored) && file_size(path, ignored) > 0;
  if (!belongs_to_a_store(path) && (!has_contents || is_json_with_key(path, kind.key))) return;
  throw UsageError(fmt::format("{} would overwrite {}, which isn't {}; name another file, or remove it first",
                               kind.option, path.string(), kind.name));
}

}  // namespace runner
