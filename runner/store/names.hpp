// An experiment's names become those of views and columns.
#pragma once

#include <string>

#include "runner/experiment/experiment.hpp"
#include "runner/support/text.hpp"

namespace runner {

// The lists of refused names are closed, so that a file that works keeps working: later tables and views start with
// runner_, and later columns yield to users'.
const Words& result_columns();

// The later columns of `results`. These names aren't refused: in an experiment's views and in CSV, such a column is
// left out if a parameter or metric has its name.
const Words& yielding_result_columns();

// Refuses names that the store can't take, and warns of those that need quotes in SQL.
void check_names_for_store(const Experiment& experiment, Diagnostics& diagnostics);

// CASE is a keyword, so the parameter `case` is the column `case_name`.
std::string column_name(const std::string& parameter);

}  // namespace runner
