#pragma once

#include "tests/support/workspace.hpp"

namespace runner::test {

inline Finished check_text(Workspace& folder, const std::string& text, const Words& more = {}) {
  folder.write("test.yaml", text);
  Words arguments{"check", "test.yaml"};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return folder.run(arguments);
}

// A kernel `k` from inline source, launched with these arguments.
inline std::string launching(const std::string& source, const std::string& arguments,
                             const std::string& settings = "") {
  return "kernels:\n  k:\n    " + settings + "\n    source: |\n      " + replace_all(source, "\n", "\n      ") +
         "\nbuffers: {x: {type: f32, count: 8}, d: {type: f64, count: 8}}\nsteps: {launch: k, grid: 1, block: 1, "
         "args: " +
         arguments + "}\n";
}

}  // namespace runner::test
