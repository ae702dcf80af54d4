// One compile, from a recipe to a described binary or an error. It runs in this process, in the working folder.
#pragma once

#include "runner/compile/tools.hpp"

namespace runner {

// How to compile a kernel whose `compiler` is automatic. Either falls back on nvcc if NVRTC doesn't take it.
enum class Attempt : uint8_t {
  nvrtc,  // the result is to be used only if its family passes the comparison
  compare,
  nvcc,
};

struct BuildResult {
  enum class Standing : uint8_t {
    final,
    unconfirmed,  // from NVRTC, with no comparison
    agreed,       // from NVRTC, and nvcc gives the same
    disagreed,    // from nvcc, since NVRTC gives something else
  };

  Compiled compiled;
  Standing standing = Standing::final;
  // The files that it depends on, with those that would change it if they appeared. Nothing if it can't be cached.
  std::optional<std::set<std::string>> inputs;
};

BuildResult build(const Recipe& recipe, const Toolchain& tools, Attempt attempt);

}  // namespace runner
