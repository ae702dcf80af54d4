// The compilers. Each function that runs one works in the experiment's folder, and throws CompileError.
#pragma once

#include <set>
#include <string>

#include "runner/compile/code.hpp"

namespace runner {

struct Toolchain {
  int64_t compute_capability = 0;
  // What is missing is empty.
  std::string root, nvcc, nvrtc, host;
  std::string nvcc_version, host_version;
  // Differs if any of the tools does, or anything in the environment that they read.
  std::string identity;
};

Toolchain find_toolchain(int64_t compute_capability);

struct Built {
  std::string compiler, binary, log;
  std::string ptx;
  Words symbols;                 // of a recipe's kernels, then its variables
  std::set<std::string> inputs;  // the files that were read
};

// Nothing if NVRTC is missing, or doesn't take the file or the options.
std::optional<Built> build_with_nvrtc(const Recipe& recipe, const Toolchain& tools);

// With no routines in the recipe, this builds the file as it is.
Built build_with_nvcc(const Recipe& recipe, const Toolchain& tools);
Built assemble_ptx(const CodeFile& file, const std::string& ptx, const Toolchain& tools);
Built build_shared_object(const Recipe& recipe, const Toolchain& tools);

// The file's own, and the device's architecture unless they name one.
Words device_options(const CodeFile& file, const Toolchain& tools);
// `include`, and for inline source the experiment's folder.
Words include_folders(const CodeFile& file);

}  // namespace runner
