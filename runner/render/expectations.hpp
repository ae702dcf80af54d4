// Puts a run's expectations into words. The comment above an expectation is its author's own sentence for it.
#pragma once

#include <map>

#include "runner/render/parameters.hpp"

namespace runner {

struct ExpectationComment {
  std::string sentence;    // empty if there is no comment just above it
  bool continues = false;  // it has none, but follows one that has, with no blank line between
};

// The comment of each expectation, by its number.
std::map<int64_t, ExpectationComment> expectation_comments(const StoredRun& run);

// A heading, and a line for each expectation, with the details of its failures. Empty if there are none.
Words expectation_lines(const StoredRun& run, const ShownParameters& parameters);

}  // namespace runner
