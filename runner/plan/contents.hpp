// The fills that are worked out on the host: `each` and `file`.
#pragma once

#include "runner/plan/plan.hpp"

namespace runner {

// Writes the elements [first, first + count) of a buffer that has `each`. Throws InputError, with no position.
void evaluate_each(const Buffer& buffer, int64_t first, int64_t count, char* out);

// All of the buffer's bytes. Throws std::runtime_error.
std::string contents_of(const Buffer& buffer);

}  // namespace runner
