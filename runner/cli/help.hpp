// Text for --help.
#pragma once

#include <array>
#include <string>
#include <utility>

namespace runner {

// The commands that the Python package implements, with their descriptions.
constexpr std::array<std::pair<const char*, const char*>, 5> script_commands{{
    {"report", "Write a stored run as one HTML page"},
    {"compare", "Say which points got faster or slower between two runs"},
    {"ab", "Measure two git revisions in turns, and say which points got faster or slower"},
    {"regressions", "Judge the latest results against their history"},
    {"nightly", "Run sweeps, confirm slowdowns, and write the reports"},
}};

// The examples at the end of a command's help. Pass "" for `runner FILE...`, which has no command word.
std::string help_footer(const std::string& command);

}  // namespace runner
