// What goes into a compile, and what comes out.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "runner/code/signature.hpp"

namespace runner {

// `automatic` is NVRTC where that gives the code that nvcc would, and otherwise nvcc.
enum class Compiler : uint8_t { automatic, nvcc, nvrtc };

// A user's file with the settings that it is compiled with.
struct CodeFile {
  bool on_host = false;  // functions, not kernels
  std::string folder;    // the experiment's, where relative paths start
  std::string path;      // absolute; for inline source, the experiment's
  std::optional<std::string> inline_source;
  int first_line = 0;  // of inline source
  std::map<std::string, std::string> defines;
  Words include, options, libraries;
  Compiler compiler = Compiler::automatic;  // for kernels

  auto operator<=>(const CodeFile&) const = default;
};

struct Recipe {
  CodeFile file;
  Words routines;   // kernels or functions as C++ names them: "ns::reduce<float, 256>"
  Words variables;  // `__device__` and `__constant__` ones that the experiment sets
  // Beside functions: the file's kernels that the experiment launches, and that share its variables with them.
  Words kernels = {};  // NOLINT(readability-redundant-member-init): most recipes leave it out

  auto operator<=>(const Recipe&) const = default;
};

// What code may do with the memory behind a pointer.
struct PointerUse {
  bool reads = false;
  bool writes = false;
  bool escapes = false;  // it is stored or passed on, so other code may use it

  auto operator<=>(const PointerUse&) const = default;
};

// What the compiler made of a kernel. A host function has only a hash.
struct CodeFacts {
  std::string hash;  // of its machine code and its file's initial data; names, comments and paths don't enter
  int64_t registers = 0;
  int64_t shared_bytes = 0;  // static
  int64_t local_bytes = 0;
  std::optional<int64_t> spill_bytes;  // stores and loads; a cubin doesn't tell
  int64_t max_threads = 0;             // from __launch_bounds__, or 0
  std::array<int64_t, 3> cluster{};    // from __cluster_dims__, or zeros
  bool needs_cluster = false;          // __cluster_dims__, with or without a size
  // From its PTX, and all false without that. For x, y and z: it has no way to tell its threads, or its blocks, apart.
  std::array<bool, 3> ignores_thread_index{}, ignores_block_index{};
  bool only_plain_arithmetic = false;  // no tensor cores and no packed values, which go past the f32 peak
  bool computes_in_f32 = false;
  bool computes_in_f64 = false;
  bool may_write_variables = true;
  bool uses_dynamic_shared = false;
  bool launches_kernels = false;         // which a trace doesn't show
  bool uses_heap = false;                // it calls malloc, or `new`
  std::vector<PointerUse> pointer_uses;  // one for each parameter; empty without PTX
};

struct Routine {
  std::string symbol;
  Signature signature;
  CodeFacts facts;
  std::string returns = {};  // NOLINT(readability-redundant-member-init): a function's result type; empty for void
};

struct Variable {
  std::string symbol;
  int64_t bytes = 0;
  FormalParameter element;
};

// A shared library of the user's that functions are linked with.
struct SharedLibrary {
  std::string path;
  std::string soname;  // the name that the loader knows it by, if it has one
};

struct Compiled {
  // If there is an error, only this group and `warnings` are set. `log` is then what the compiler said.
  std::string error, log;
  bool unfit = false;      // the error is only that this GPU can't run the code
  std::string lost_macro;  // the error is that the file redefines this macro of the experiment's

  std::string compiler;               // "nvrtc 13.0", "nvcc 13.0.88", "g++ 12.2.0"; empty for a cubin
  std::string binary;                 // a cubin or a shared object
  std::vector<Routine> routines;      // as in the recipe
  std::vector<Variable> variables;    // as in the recipe
  bool has_state = false;             // variables that its routines would share
  Words writable_variables;           // the symbols of all its `__device__` and `__managed__` variables
  bool has_device_variables = false;  // those, or `__constant__` ones
  bool uses_cuda = false;
  Words warnings;  // the compiler's, a line each
  std::vector<SharedLibrary> libraries;
  // The user's own files, by path: the text of each source, and the hash of each library, object file and cubin.
  std::map<std::string, std::string> sources, binaries;
};

// Inside this folder, what ends one compile.
struct CompileError : std::runtime_error {
  explicit CompileError(const std::string& message, std::string output = "")
      : std::runtime_error(message), log(std::move(output)) {}
  std::string log;
};

// The code is sound, but the GPU can't run it.
struct UnfitCode : CompileError {
  using CompileError::CompileError;
};

}  // namespace runner
