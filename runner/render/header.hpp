// Writes winners as a C++17 header, which maps a GPU and a problem to its choices at compile time or at run time.
#pragma once

#include "runner/store/read.hpp"

namespace runner {

// `runs` are of one experiment, each on another kind of GPU. Throws UsageError if a problem has no winner, or one that
// is predicted, has a race or is doubtful.
std::string header_text(const std::vector<StoredRun>& runs);

}  // namespace runner
