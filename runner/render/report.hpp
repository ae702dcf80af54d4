// Prints a stored run on standard output.
#pragma once

#include "runner/render/table.hpp"
#include "runner/store/read.hpp"
#include "runner/support/json.hpp"

namespace runner {

// With `show_command`, a long table is cut to its best and worst rows, and that command is offered for the rest.
void print_run(const StoredRun& run, Format format, const std::string& show_command = "");

// The question, and what the run was measured on.
void print_run_heading(const StoredRun& run);

// For scripts: every point, with all digits.
void print_run_as_json(const StoredRun& run);
void print_run_as_csv(const StoredRun& run);

Json kernel_fields(const KernelRecord& kernel);

void print_runs(const std::vector<RunSummary>& runs, Format format);

}  // namespace runner
