// What goes into a compile, and what comes out.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "runner/compile/signature.hpp"

namespace runner {

// A user's file with the settings that it is compiled with.
struct CodeFile {
  bool on_host = false;  // functions, not kernels
  std::string folder;    // the experiment's, where relative paths start
  std::string path;      // absolute; for inline source, the experiment's
  std::optional<std::string> inline_source;
  int first_line = 0;  // of inline source
  std::map<std::string, std::string> defines;
  Words include, options, libraries;

  auto operator<=>(const CodeFile&) const = default;
};

struct Recipe {
  CodeFile file;
  Words routines;   // kernels or functions as C++ names them: "ns::reduce<float, 256>"
  Words variables;  // `__device__` and `__constant__` ones that the experiment sets

  auto operator<=>(const Recipe&) const = default;
};

// What the compiler made of a kernel. A host function has only a hash.
struct CodeFacts {
  std::string hash;  // of its machine code and its file's initial data; names, comments and paths don't enter
  int64_t registers = 0;
  int64_t shared_bytes = 0;  // static
  int64_t local_bytes = 0;
  std::optional<int64_t> spill_bytes;  // stores and loads; a cubin doesn't tell
  int64_t max_threads = 0;             // from __launch_bounds__, or 0
  // From its PTX, and all false without that. For x, y and z: it has no way to tell its threads, or its blocks, apart.
  std::array<bool, 3> ignores_thread_index{}, ignores_block_index{};
  bool only_plain_arithmetic = false;  // no tensor cores and no 16-bit floats, which go past the f32 peak
  bool may_write_variables = true;
};

struct Routine {
  std::string symbol;
  Signature signature;
  CodeFacts facts;
};

struct Variable {
  std::string symbol;
  int64_t bytes = 0;
  Formal element;
};

struct Compiled {
  // If there is an error, nothing else is set. `log` is then what the compiler said.
  std::string error, log;

  std::string compiler;             // "nvrtc 13.0", "nvcc 13.0.88", "g++ 12.2.0"; empty for a cubin
  std::string binary;               // a cubin or a shared object
  std::vector<Routine> routines;    // as in the recipe
  std::vector<Variable> variables;  // as in the recipe
  bool has_state = false;           // variables that its routines would share
  bool uses_cuda = false;
  std::map<std::string, std::string> sources;  // the user's own files, by path
};

// Inside this folder, what ends one compile.
struct CompileError : std::runtime_error {
  explicit CompileError(const std::string& message, std::string output = "")
      : std::runtime_error(message), log(std::move(output)) {}
  std::string log;
};

}  // namespace runner
