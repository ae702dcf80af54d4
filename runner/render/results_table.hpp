// Builds the table of results that is printed for a run.
#pragma once

#include "runner/render/parameters.hpp"
#include "runner/render/table.hpp"

namespace runner {

// One row of the table: the indices in StoredRun::points of points that share a measurement.
using Row = std::vector<size_t>;

// Groups a run's points into rows, in the file's order.
std::vector<Row> rows_of(const StoredRun& run);

// Sorts the rows that have a time, best first: by speed-up if every row has one, and otherwise by time. `criterion` is
// set to which was used. `best` is how many rows the caller will show as the best.
std::vector<Row> ranked(const StoredRun& run, std::vector<Row> rows, size_t best, std::string& criterion);

// Builds the table for these rows, without constant parameters and empty columns. An empty Row is shown as an ellipsis.
Table results_table(const StoredRun& run, const ShownParameters& parameters, const std::vector<Row>& rows);

}  // namespace runner
