#include "runner/support/toolkit.hpp"

#include <filesystem>
#include <sstream>

#include "runner/support/process.hpp"

namespace runner {

Words toolkit_roots() {
  Words roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (std::string root = environment_variable(variable); !root.empty()) roots.push_back(std::move(root));
  }
  std::istringstream path(environment_variable("PATH"));
  for (std::string folder; std::getline(path, folder, ':');) {
    std::error_code missing;
    const auto nvcc = std::filesystem::canonical(std::filesystem::path(folder) / "nvcc", missing);
    if (!missing) roots.push_back(nvcc.parent_path().parent_path());
  }
  roots.insert(roots.end(), {RUNNER_TOOLKIT_ROOT, "/usr/local/cuda"});
  return roots;
}

Words toolkit_library_folders() {
  Words folders;
  for (const std::string& root : toolkit_roots()) {
    for (const char* folder : {"/lib64", "/lib", "/extras/CUPTI/lib64"}) folders.push_back(root + folder);
  }
  return folders;
}

}  // namespace runner
