// Draws a point's stored operations, as text and for trace viewers.
#pragma once

#include <vector>

#include "runner/store/records.hpp"
#include "runner/support/json.hpp"
#include "runner/support/text.hpp"

namespace runner {

// Returns a lane for each stream, and under the lanes what the late operations waited for.
Words timeline_lines(const std::vector<OperationRecord>& operations);

// Adds one point to the events of a trace in Chrome's format, as a process with a thread for each stream. Viewers drop
// slices that overlap on one thread, so a stream in which work overlaps gets several.
void add_chrome_events(std::vector<OperationRecord> operations, int64_t process, const std::string& title,
                       Json& events);

}  // namespace runner
