// Runs independent jobs on all cores, in forked processes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace runner {

// How many cores this process may use.
size_t usable_cores();

// Runs job(0) to job(count - 1) in forked copies of this process, one for each core, and returns their results in
// order. A result is empty if the job's process died, or if every process died before the job was started. Throws
// std::system_error, and Interrupted after a signal that is being caught.
std::vector<std::optional<std::string>> run_in_children(size_t count, const std::function<std::string(size_t)>& job);

}  // namespace runner
