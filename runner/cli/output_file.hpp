// Keeps a mistyped option from destroying a store, an experiment or any other file that the command didn't write.
#pragma once

#include <filesystem>
#include <string_view>

namespace runner {

// A kind of JSON file that a command writes.
struct OutputKind {
  std::string_view option;  // that names the file
  std::string_view name;
  std::string_view key;  // at the top level of every such file
};

constexpr OutputKind model_output{"-o", "a model file", "figures"};
constexpr OutputKind trace_output{"--trace", "a trace", "traceEvents"};

// Throws UsageError unless the path can be written and is new, empty, or a file of this kind. Call it before the store
// is opened, since closing a file drops SQLite's locks on it.
void check_output(const std::filesystem::path& path, const OutputKind& kind);

}  // namespace runner
