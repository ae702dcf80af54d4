// The compilers. Each function that runs one works in the experiment's folder, and throws CompileError.
#pragma once

#include <set>
#include <string>

#include "runner/compile/headers.hpp"

namespace runner {

struct Toolchain {
  int64_t compute_capability = 0;
  // What is missing is empty.
  std::string root, nvcc, nvrtc, host;
  std::string nvcc_version, host_version;
  bool has_gcc = false;  // or another host compiler for nvcc, without which it compiles nothing
  // Differs if any of the tools does, or anything in the environment that they read.
  std::string identity;

  // Whether a file is the toolkit's or the system's, and not the user's.
  [[nodiscard]] bool provides(const std::string& path) const;
};

Toolchain find_toolchain(int64_t compute_capability);

// What the compilers made. They fill it in as they go, so after an error it has what was known until then.
struct Built {
  std::string compiler, binary, log;
  std::string ptx;
  Words symbols;                 // of a recipe's kernels, then its variables
  std::set<std::string> inputs;  // the files that were read
  bool inputs_complete = true;
};

// `preamble` goes before the user's file.
void build_with_nvrtc(const Recipe& recipe, const OwnHeaders& headers, const std::string& preamble,
                      const Toolchain& tools, Built& built);
void build_with_nvcc(const Recipe& recipe, const std::string& preamble, const Toolchain& tools, Built& built);
// Turns `built.ptx` into a cubin.
void assemble_ptx(const CodeFile& file, const Toolchain& tools, Built& built);
// Links a cubin of relocatable device code, as -rdc gives, into one that can be loaded.
void link_device_code(const CodeFile& file, const Toolchain& tools, Built& built);
void build_shared_object(const Recipe& recipe, const Toolchain& tools, Built& built);

// Whether NVRTC could read headers that OwnHeaders doesn't know of.
bool options_name_headers(const CodeFile& file);

}  // namespace runner
