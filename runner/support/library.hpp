#pragma once

#include <string>

#include "runner/support/text.hpp"

namespace runner {

// A shared library loaded at run time, so that the runner starts where it is missing. It stays loaded.
// Its functions throw std::runtime_error.
class Library {
 public:
  explicit Library(const std::string& path);
  // Tries the loader's own search path, then each of the folders.
  Library(const std::string& file, const Words& folders);

  [[nodiscard]] bool has(const char* name) const;

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  [[nodiscard]] void* symbol(const char* name) const;

  void* handle_;
};

}  // namespace runner
