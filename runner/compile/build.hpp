// Compiles one recipe, choosing the compiler and explaining any failure. It runs in the calling process, whose working
// folder must be the experiment's.
#pragma once

#include "runner/compile/tools.hpp"

namespace runner {

// How to compile kernels whose `compiler` is automatic. If NVRTC rejects the source, nvcc is used instead.
enum class Attempt : uint8_t {
  nvrtc,    // NVRTC only; the result may be used only if its family passes the comparison
  compare,  // both compilers, comparing their machine code
  nvcc,
};

struct BuildResult {
  // Whether the result can be used as it is. See agreement.hpp.
  enum class Standing : uint8_t {
    final,        // it needs no comparison
    unconfirmed,  // from NVRTC, and not compared with nvcc's
    agreed,       // from NVRTC, and nvcc gives the same
    disagreed,    // from nvcc, since NVRTC gives something else
  };

  Compiled compiled;
  Standing standing = Standing::final;
  // For the cache: the files that were read, and the paths where a new file would change the result. Empty if the
  // result can't be cached.
  std::optional<std::set<std::string>> inputs;
};

// Never throws for a compile error, but returns it in `compiled.error`.
BuildResult build(const Recipe& recipe, const Toolchain& tools, Attempt attempt);

}  // namespace runner
