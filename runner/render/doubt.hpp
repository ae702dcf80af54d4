// How the terminal and Markdown show that a finding puts a time in doubt.
#pragma once

#include "runner/render/table.hpp"
#include "runner/store/read.hpp"

namespace runner {

// The mark that follows a doubtful number.
constexpr const char* doubt_mark = "?";

// For each point that has a speed-up, the place of its baseline in StoredRun::points.
std::vector<std::optional<size_t>> baselines_of(const StoredRun& run);

// Prints what the mark means and which findings caused it, if any of these points is doubtful.
void print_doubt_legend(const StoredRun& run, const std::vector<size_t>& points, Format format);

}  // namespace runner
