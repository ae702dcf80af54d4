// Parses the values of the options that select points and runs. All these functions throw UsageError.
#pragma once

#include "runner/run/prepare.hpp"

namespace runner {

// Parses the I/N of --shard.
Shard parse_shard(const std::string& text);

// Parses the value of --older-than: "30", "30d" or "30 days".
double parse_days(const std::string& text);

// Reads the file of --points, which has a line of JSON for each point: {"experiment": NAME, "params": {...}}. Returns
// the `params` texts by experiment name in lower case.
std::map<std::string, std::set<std::string>> read_point_list(const std::string& path);

}  // namespace runner
