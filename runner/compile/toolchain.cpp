// Finds the compilers, and identifies their versions for the compile cache.
#include <filesystem>

#include <fmt/format.h>

#include "runner/compile/tools.hpp"
#include "runner/support/process.hpp"
#include "runner/support/toolkit.hpp"

namespace runner {
namespace {

std::string first_line_with(const std::string& text, std::string_view part) {
  for (const std::string& line : split(text, "\n")) {
    if (line.find(part) != std::string::npos) return line;
  }
  return "";
}

// Its real name has its whole version: libnvrtc.so.13.0.88, unless it is from a wheel.
std::string find_nvrtc(const std::string& root) {
  for (const char* folder : {"/lib64", "/lib"}) {
    for (const char* name : {"/libnvrtc.so", "/libnvrtc.so.13", "/libnvrtc.so.12"}) {
      std::error_code missing;
      if (const auto path = std::filesystem::canonical(root + folder + name, missing); !missing) return path;
    }
  }
  return "";
}

}  // namespace

Toolchain find_toolchain(int64_t compute_capability) {
  Toolchain tools;
  tools.compute_capability = compute_capability;
  std::string nvcc_text;
  for (const std::string& root : toolkit_roots()) {
    const auto version = output_of({root + "/bin/nvcc", "--version"});
    if (!version) continue;
    tools.root = std::filesystem::canonical(root);
    tools.nvcc = tools.root + "/bin/nvcc";
    tools.nvrtc = find_nvrtc(tools.root);
    nvcc_text = *version;
    const std::string release = first_line_with(nvcc_text, ", V");
    tools.nvcc_version = "nvcc " + release.substr(release.rfind('V') + 1);
    break;
  }
  for (const std::string& root : tools.root.empty() ? toolkit_roots() : Words()) {
    tools.nvrtc = find_nvrtc(root);
    if (tools.nvrtc.empty()) continue;
    tools.root = std::filesystem::canonical(root);
    break;
  }

  tools.host = environment_variable("CXX");
  if (tools.host.empty()) tools.host = "g++";
  const std::string host_text = output_of({tools.host, "--version"}).value_or("");
  tools.host_version = first_line_with(host_text, "");
  // nvcc preprocesses with this one, whatever $CXX is.
  const std::string gcc_text = output_of({"gcc", "--version"}).value_or("");
  tools.has_gcc = !gcc_text.empty() || !environment_variable("NVCC_CCBIN").empty();

  std::error_code missing;
  tools.identity = fmt::format("{}\n{}\n{}{}{}{} {}\n", compute_capability, tools.root, nvcc_text, host_text, gcc_text,
                               tools.nvrtc, std::filesystem::file_size(tools.nvrtc, missing));
  for (const char* name :
       {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}) {
    tools.identity += environment_variable(name) + '\n';
  }
  return tools;
}

bool Toolchain::provides(const std::string& path) const {
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib") || path.starts_with("/lib") ||
         (!root.empty() && path.starts_with(root + "/"));
}

}  // namespace runner
