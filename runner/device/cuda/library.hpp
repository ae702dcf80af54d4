#pragma once

#include <string>

#include "runner/support/text.hpp"

namespace runner::cuda {

// A shared library loaded at run time, so that the runner starts where it is missing. It stays loaded.
// Both functions throw std::runtime_error.
class Library {
 public:
  // Tries the loader's own search path, then each of the folders.
  Library(const std::string& file, const Words& folders);

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle_;
};

// Where a toolkit may keep its libraries: under $CUDA_HOME, $CUDA_PATH, the toolkit built with, and /usr/local/cuda.
Words toolkit_library_folders();

}  // namespace runner::cuda
