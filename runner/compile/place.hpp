// Compiled code doesn't depend on where the experiment's folder lies, so that a checkout elsewhere finds it in the
// cache. Compilers run in that folder, and reach the user's files through a path that means "the working folder".
#pragma once

#include "runner/code/code.hpp"

namespace runner {

constexpr std::string_view working_folder = "/proc/self/cwd";

// The recipe with its paths starting from `working_folder`. Debug information must hold real paths, so a recipe that
// asks for it is left as it is.
Recipe relocatable(Recipe recipe);

// The path that one from a compiler stands for, when it ran in `folder`.
std::string path_from(const std::string& folder, const std::string& path);

// Puts real paths into the names of a result's files, and into its messages.
void put_in_folder(const std::string& folder, Compiled& compiled);

}  // namespace runner
