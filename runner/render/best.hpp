// Shows the winners that `best` found: as a table, in words, and as JSON. All of these read StoredRun::problems.
#pragma once

#include "runner/render/parameters.hpp"
#include "runner/render/table.hpp"

namespace runner {

// Prints one row for each problem, as a table, Markdown or CSV.
void print_winners(const StoredRun& run, Format format);

// The field `best` of a run's JSON, with an entry for each problem.
Json best_fields(const StoredRun& run);

// A heading, and indented lines for the first few problems. Empty without `best`.
Words winner_lines(const StoredRun& run, const ShownParameters& parameters);

// Whether the objective is a time, in seconds.
bool objective_is_time(const StoredRun& run);

}  // namespace runner
