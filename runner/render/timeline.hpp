#pragma once

#include <vector>

#include "runner/store/records.hpp"
#include "runner/support/json.hpp"
#include "runner/support/text.hpp"

namespace runner {

// A lane for each stream, and under them what the late operations waited for.
Words timeline_lines(const std::vector<OperationRecord>& operations);

// Adds one point to the events of a trace in Chrome's format, as a process with a thread for each stream.
void add_chrome_events(const std::vector<OperationRecord>& operations, int64_t process, const std::string& title,
                       Json& events);

}  // namespace runner
