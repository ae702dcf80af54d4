// Keeps compiled code independent of where the experiment's folder is, so that another checkout gets cache hits.
// Compilers run in that folder, and reach the user's files through a fixed path that means "the working folder".
#pragma once

#include "runner/code/code.hpp"

namespace runner {

constexpr std::string_view working_folder = "/proc/self/cwd";

// Rewrites a recipe's paths to start from `working_folder`. A recipe that asks for debug information is left as it is,
// since that must hold real paths.
Recipe relocatable(Recipe recipe);

// The real path for one that a compiler reported while it ran in `folder`.
std::string path_from(const std::string& folder, const std::string& path);

// Undoes relocatable() in a result: its file names and messages get their real paths under `folder`.
void put_in_folder(const std::string& folder, Compiled& compiled);

}  // namespace runner
