#pragma once

#include "runner/compile/tools.hpp"

namespace runner {

struct BuildResult {
  Compiled compiled;
  std::set<std::string> inputs;  // every file that it depends on
};

// One compile, in this process, whose working folder it changes. A failure is in the result.
BuildResult build(const Recipe& recipe, const Toolchain& tools, bool may_use_nvrtc);

}  // namespace runner
