// Chooses the rows that a run prints when its table is too long to read.
#pragma once

#include "runner/render/results_table.hpp"

namespace runner {

struct Excerpt {
  std::vector<Row> rows;  // an empty Row stands for those that are left out
  std::string caption;    // says which rows these are
};

// The leading rows of each problem, if `best` found any winner. Otherwise the rows with the highest and the lowest
// speed-up if every row has one, or else those with the shortest and the longest time.
Excerpt excerpt_of(const StoredRun& run, std::vector<Row> rows);

}  // namespace runner
