// The values of the options that pick points and runs. All throw UsageError.
#pragma once

#include "runner/run/prepare.hpp"

namespace runner {

Shard parse_shard(const std::string& text);

// "30", "30d" or "30 days".
double parse_days(const std::string& text);

// A line of JSON for each point: {"experiment": NAME, "params": {...}}.
std::map<std::string, std::set<std::string>> read_point_list(const std::string& path);

}  // namespace runner
