#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace runner {

// How many cores this process may use.
size_t usable_cores();

// The results of job(0) to job(count - 1), run in copies of this process, one for each core. A job whose process dies
// has no result, nor have those that no process lived to take. Throws std::system_error.
std::vector<std::optional<std::string>> run_in_children(size_t count, const std::function<std::string(size_t)>& job);

}  // namespace runner
