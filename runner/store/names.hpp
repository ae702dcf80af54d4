// Checks that an experiment's names can be used in SQL: its own name becomes a view, and its parameters and metrics
// become columns.
//
// The lists of refused names never grow, so that a file that works keeps working. New tables and views start with
// runner_, and a new column gives way to a user's column of the same name.
#pragma once

#include <string>

#include "runner/experiment/experiment.hpp"
#include "runner/support/text.hpp"

namespace runner {

// The original columns of `results`. A parameter or metric can't have one of these names.
const Words& result_columns();

// The columns that were added to `results` later. Their names aren't refused: if a parameter or metric has one, the
// runner's column is left out of the experiment's views and of CSV.
const Words& yielding_result_columns();

// Reports an error for each name that the store can't take, and a warning for each that needs quotes in SQL.
void check_names_for_store(const Experiment& experiment, Diagnostics& diagnostics);

// The column for a parameter. It has the parameter's name, except that `case`, an SQL keyword, becomes `case_name`.
// A replaced `let` with the name of a fixed column gets the prefix `let_`.
std::string column_name(const std::string& parameter);

}  // namespace runner
