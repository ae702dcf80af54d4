#include "runner/device/cuda/library.hpp"

#include <cstdlib>
#include <stdexcept>

#include <dlfcn.h>
#include <fmt/format.h>

namespace runner::cuda {

Library::Library(const std::string& file, const Words& folders) : handle_(dlopen(file.c_str(), RTLD_NOW)) {
  for (const std::string& folder : folders) {
    if (handle_ == nullptr) handle_ = dlopen(fmt::format("{}/{}", folder, file).c_str(), RTLD_NOW);
  }
  if (handle_ == nullptr) throw std::runtime_error(file + " wasn't found; put its folder in LD_LIBRARY_PATH");
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw std::runtime_error(fmt::format("the library has no function {}", name));
  return address;
}

Words toolkit_library_folders() {
  Words folders;
  const auto roots = {static_cast<const char*>(std::getenv("CUDA_HOME")),
                      static_cast<const char*>(std::getenv("CUDA_PATH")), RUNNER_TOOLKIT_ROOT, "/usr/local/cuda"};
  for (const char* root : roots) {
    if (root == nullptr) continue;
    for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64"})
      folders.push_back(fmt::format("{}/{}", root, folder));
  }
  return folders;
}

}  // namespace runner::cuda
