// Prints a stored run on standard output.
#pragma once

#include <functional>

#include "runner/render/table.hpp"
#include "runner/store/read.hpp"
#include "runner/support/json.hpp"

namespace runner {

// How much of a run is printed.
struct RunView {
  // The points to show, in order, as indices in StoredRun::points. The answer is always that of the whole run.
  std::optional<std::vector<size_t>> points;
  // If this is set, a long table is cut short, and this command is offered for the rest.
  std::string show_command;
  // Prints notes. It is called just before the answer, so that the answer stays last on a terminal.
  std::function<void()> before_answer;
};

// Prints the table, the failures and the findings, and then the answer.
void print_run(const StoredRun& run, Format format, const RunView& view = {});

// The question, and what the run was measured on.
void print_run_heading(const StoredRun& run);

// For scripts: every field of these points, with all digits.
void print_run_as_json(const StoredRun& run, const std::vector<size_t>& points);
void print_run_as_csv(const StoredRun& run, const std::vector<size_t>& points);

Json kernel_fields(const KernelRecord& kernel);

void print_runs(const std::vector<RunSummary>& runs, Format format);

}  // namespace runner
