#pragma once

#include <string>
#include <string_view>

namespace runner {

// Sixteen hexadecimal digits.
std::string hash_text(std::string_view bytes);

}  // namespace runner
