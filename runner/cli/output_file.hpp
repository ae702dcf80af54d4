// Checks output paths, so that a mistyped option can't overwrite a store, an experiment or any other unrelated file.
#pragma once

#include <filesystem>
#include <string_view>

namespace runner {

// A kind of JSON file that a command writes.
struct OutputKind {
  std::string_view option;  // the option that names the file
  std::string_view name;    // what to call it in a message
  std::string_view key;     // a top-level key that identifies such a file
};

constexpr OutputKind model_output{"-o", "a model file", "figures"};
constexpr OutputKind trace_output{"--trace", "a trace", "traceEvents"};

// Throws UsageError unless the path is in an existing folder, and is new, empty, or a file of this kind. Call it before
// opening the store: it may read the file, and closing a file drops SQLite's locks on it.
void check_output(const std::filesystem::path& path, const OutputKind& kind);

}  // namespace runner
