// Quantities scaled for people to read.
#pragma once

#include <cstdint>
#include <string>

namespace runner {

// Three significant digits, and all of the whole part: 0.0123, 4.60, 1234.
std::string format_number(double value);

// "812 ns", "4.10 µs", "22.8 ms", "1.50 s".
std::string format_time(double microseconds);

// In the largest unit that divides it: "200 MB", "16 MiB", "1001 B".
std::string format_exact_bytes(int64_t bytes);

// Rounded, in binary units: "191 MiB".
std::string format_bytes(double bytes);

}  // namespace runner
