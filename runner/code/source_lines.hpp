// Which of the user's lines each instruction of compiled code came from.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace runner {

// A line of the user's source. For inline source, the file is the experiment's. Line 0 means that it isn't known.
struct SourceLine {
  std::string file;
  int64_t line = 0;
  std::string text;
};

// Where a program calls CUDA.
struct CallSite {
  std::string function;
  bool is_inlined = false;  // the line is in another function, whose name isn't known, and which was inlined into it
  SourceLine source;
};

// Code that was inlined from the toolkit's headers, such as atomicAdd(), belongs to the user's line that calls it.
struct LineTable {
  std::vector<SourceLine> lines;
  // For each function's symbol, the offsets at which the line changes. The values are indices into `lines`.
  std::map<std::string, std::map<uint64_t, std::optional<size_t>>> functions;

  // The index of an instruction's line, if it has one of the user's.
  [[nodiscard]] std::optional<size_t> find(const std::string& function, uint64_t offset) const {
    const auto starts = functions.find(function);
    if (starts == functions.end()) return std::nullopt;
    const auto next = starts->second.upper_bound(offset);
    return next == starts->second.begin() ? std::nullopt : std::prev(next)->second;
  }
};

// What the user's Python files tell of a kernel that was compiled while one of their functions ran.
struct PythonKernel {
  enum class Origin : uint8_t { library, triton, cuda_text };
  Origin origin = Origin::library;
  LineTable lines;
};

}  // namespace runner
