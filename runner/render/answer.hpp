// The answer that a run ends with: its expectations, which axes matter, and the winners of `best`.
#pragma once

#include "runner/render/parameters.hpp"
#include "runner/render/table.hpp"

namespace runner {

// Prints the answer in words, as plain text or Markdown.
void print_answer(const StoredRun& run, const ShownParameters& parameters, Format format);

// The same sentences for the HTML report: `winners` and `effects` as lines, and `comments` by expectation. Its
// plots also need `lockstep`, the parameters of each such axis, and `objective_is_time`.
Json answer_fields(const StoredRun& run);

}  // namespace runner
