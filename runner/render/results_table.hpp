#pragma once

#include "runner/render/parameters.hpp"
#include "runner/render/table.hpp"

namespace runner {

// The places in StoredRun::points of the points that share one measurement.
using Row = std::vector<size_t>;

std::vector<Row> rows_of(const StoredRun& run);

// The rows with a time, best first: by speed-up where every one has it, else by time. `best` is how many are
// shown as the best.
std::vector<Row> ranked(const StoredRun& run, std::vector<Row> rows, size_t best, std::string& criterion);

// Parameters that never vary and columns with no values are left out. An empty row shows as an ellipsis.
Table results_table(const StoredRun& run, const ShownParameters& parameters, const std::vector<Row>& rows);

}  // namespace runner
