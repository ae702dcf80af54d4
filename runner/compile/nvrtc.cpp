// Compiles one variant of a user's kernel file with NVRTC, which takes a tenth of nvcc's time but accepts no host code.
// The library is loaded at run time, so that the runner starts on machines without it.
//
// NVRTC doesn't report which headers it read. So where the user's headers are all known, they are passed to it as text,
// and it can open only the toolkit's.
#include <algorithm>
#include <filesystem>
#include <memory>

#include <fmt/format.h>
#include <nvrtc.h>

#include "runner/compile/probe.hpp"
#include "runner/compile/target.hpp"
#include "runner/compile/tools.hpp"
#include "runner/support/library.hpp"

namespace runner {
namespace {

struct Nvrtc {
  Library library;
  decltype(nvrtcVersion)* version = RUNNER_FUNCTION(library, nvrtcVersion);
  decltype(nvrtcCreateProgram)* create = RUNNER_FUNCTION(library, nvrtcCreateProgram);
  decltype(nvrtcDestroyProgram)* destroy = RUNNER_FUNCTION(library, nvrtcDestroyProgram);
  decltype(nvrtcAddNameExpression)* add_name = RUNNER_FUNCTION(library, nvrtcAddNameExpression);
  decltype(nvrtcCompileProgram)* compile = RUNNER_FUNCTION(library, nvrtcCompileProgram);
  decltype(nvrtcGetLoweredName)* lowered = RUNNER_FUNCTION(library, nvrtcGetLoweredName);
  decltype(nvrtcGetProgramLogSize)* log_size = RUNNER_FUNCTION(library, nvrtcGetProgramLogSize);
  decltype(nvrtcGetProgramLog)* log = RUNNER_FUNCTION(library, nvrtcGetProgramLog);
  decltype(nvrtcGetPTXSize)* ptx_size = RUNNER_FUNCTION(library, nvrtcGetPTXSize);
  decltype(nvrtcGetPTX)* ptx = RUNNER_FUNCTION(library, nvrtcGetPTX);
  decltype(nvrtcGetCUBINSize)* cubin_size = RUNNER_FUNCTION(library, nvrtcGetCUBINSize);
  decltype(nvrtcGetCUBIN)* cubin = RUNNER_FUNCTION(library, nvrtcGetCUBIN);
};

// Reads a program's log, PTX or cubin. NVRTC has a pair of functions for each.
std::string nvrtc_output(nvrtcProgram program, decltype(nvrtcGetPTXSize)* get_size, decltype(nvrtcGetPTX)* get) {
  size_t size = 0;
  get_size(program, &size);
  std::string bytes(size, '\0');
  get(program, bytes.data());
  return bytes;
}

Words nvrtc_options(const CodeFile& file, const Target& target, bool opens_files, const Toolchain& tools, int version) {
  Words options = early_defines(file);
  options.emplace_back("--pre-include=prelude.h");
  for (const std::string& folder : opens_files ? include_folders(file) : Words()) options.push_back("-I" + folder);
  // To nvcc these two concern host code alone. NVRTC refuses them.
  std::ranges::copy_if(target.other_options, std::back_inserter(options),
                       [](const std::string& option) { return option != "-O2" && option != "-O3"; });
  options.insert(options.end(), {(target.ptx == target.machine_code ? "-arch=sm_" : "-arch=compute_") + target.ptx,
                                 "--ptxas-options=-v"});
  for (const std::string& folder : tools.cuda.include_folders) options.push_back("-I" + folder);
  std::ranges::copy(line_options(file), std::back_inserter(options));
  // Its own cache starts the driver, and has no log to give.
  if (version >= 1209) options.emplace_back("--no-cache");
  return options;
}

// NVRTC looks beside a header for what that includes, as the toolkit's headers need. For one that was passed as text,
// it takes the header's name for its path. Returns whether it would so find a file that nvcc wouldn't.
bool would_find_stray_header(const OwnHeaders& headers) {
  for (const auto& [name, path] : headers.path_of_name) {
    for (const auto& [other_name, other_path] : headers.path_of_name) {
      std::error_code missing;
      if (!path.empty() && other_path.empty() &&
          exists(std::filesystem::path(name).parent_path() / other_name, missing))
        return true;
    }
  }
  return false;
}

std::string without_terminator(std::string text) {
  if (text.ends_with('\0')) text.pop_back();
  return text;
}

}  // namespace

bool options_name_headers(const CodeFile& file) {
  return std::ranges::any_of(file.options, [](const std::string& option) {
    return option.starts_with("-I") || option.starts_with("-i") || option.find("include") != std::string::npos;
  });
}

void build_with_nvrtc(const Recipe& recipe, const OwnHeaders& headers, const std::string& preamble,
                      const Toolchain& tools, Built& built) {
  if (tools.nvrtc.empty()) throw CompileError("NVRTC wasn't found; set CUDA_HOME to a CUDA toolkit that has it");
  static const Nvrtc nvrtc{Library(tools.nvrtc)};
  int major = 0;
  int minor = 0;
  nvrtc.version(&major, &minor);
  built.compiler = fmt::format("nvrtc {}.{}", major, minor);
  built.inputs_complete = headers.complete && !options_name_headers(recipe.file);

  Words names{"prelude.h"};
  Words texts{prelude_source(recipe.file)};
  for (const auto& [name, path] : headers.path_of_name) {
    if (path.empty()) continue;
    built.inputs.insert(path);
    if (!built.inputs_complete) continue;
    names.push_back(name);
    texts.push_back(headers.text_of_path.at(path));
  }
  nvrtcProgram program = nullptr;
  if (nvrtc.create(&program, (preamble + probing_source(recipe)).c_str(), "probe.cu", static_cast<int>(names.size()),
                   c_strings(texts).data(), c_strings(names).data()) != NVRTC_SUCCESS) {
    throw CompileError("NVRTC doesn't take this file");
  }
  const std::unique_ptr<nvrtcProgram, decltype(nvrtc.destroy)> owner(&program, nvrtc.destroy);
  const Words addresses = address_expressions(recipe, true);
  for (const std::string& address : addresses) nvrtc.add_name(program, address.c_str());
  const Target target = choose_target(recipe.file.options, tools.compute_capability);
  Words options = nvrtc_options(recipe.file, target, !built.inputs_complete, tools, major * 100 + minor);
  if (built.inputs_complete && would_find_stray_header(headers)) options.emplace_back("--no-source-include");
  const nvrtcResult result = nvrtc.compile(program, static_cast<int>(options.size()), c_strings(options).data());
  built.log = without_terminator(nvrtc_output(program, nvrtc.log_size, nvrtc.log));
  if (result != NVRTC_SUCCESS) throw CompileError("", built.log);

  for (const std::string& address : addresses) {
    const char* symbol = nullptr;
    if (nvrtc.lowered(program, address.c_str(), &symbol) != NVRTC_SUCCESS)
      throw CompileError("NVRTC has no name for " + address);
    built.symbols.emplace_back(symbol);
  }
  built.ptx = without_terminator(nvrtc_output(program, nvrtc.ptx_size, nvrtc.ptx));
  if (target.ptx != target.machine_code) return assemble_ptx(recipe.file, tools, built);
  built.binary = nvrtc_output(program, nvrtc.cubin_size, nvrtc.cubin);
}

}  // namespace runner
