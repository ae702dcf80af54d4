// Builds the table of results that is printed for a run.
#pragma once

#include "runner/render/parameters.hpp"
#include "runner/render/table.hpp"

namespace runner {

// One row of the table: the indices in StoredRun::points of points that share a measurement.
using Row = std::vector<size_t>;

// Groups a run's points into rows, in the file's order.
std::vector<Row> rows_of(const StoredRun& run);

// The same for some of its points, in their order.
std::vector<Row> rows_of(const StoredRun& run, const std::vector<size_t>& points);

struct ResultsTable {
  Table table;
  Words notes;  // lines that say which columns were left out
};

// Builds the table for these rows, without the columns that are empty or constant, or that don't fit into `width`. The
// varying parameters and the time always stay. An empty Row is shown as an ellipsis.
ResultsTable results_table(const StoredRun& run, const ShownParameters& parameters, const std::vector<Row>& rows,
                           size_t width = SIZE_MAX);

}  // namespace runner
