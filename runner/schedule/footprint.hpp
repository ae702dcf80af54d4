// What one pass does to each buffer. It tells which buffers carry state from one pass to the next, and how much of the
// pass's memory traffic is writes.
#pragma once

#include "runner/plan/plan.hpp"

namespace runner {

// What the steps do to one buffer.
struct BufferUse {
  // What the timed steps touch and write. The user's code is assumed to reach as far as it can.
  int64_t touched_bytes = 0;
  int64_t written_bytes = 0;
  bool writes_are_guessed = false;

  // Whether any step reads or writes it, including the untimed steps.
  bool is_read = false;
  bool is_written = false;

  bool is_pure_output = false;  // a pass writes it, and surely never reads it
  bool carries_state = false;   // a pass may read what the pass before wrote
  bool is_set_up = false;       // `setup` touches it
};

struct Footprint {
  std::vector<BufferUse> buffers;
  std::vector<bool> variables_carry_state;  // for each module
  double declared_bytes = 0;                // the timed steps' `bytes`, if each of them has that
};

Footprint footprint_of(const Plan& plan);

// Whether the time of a pass can depend on the values in memory. Of the built-ins, that is so only for `chase`.
bool time_follows_data(const Plan& plan);

// The share of L2 that would be dirty if this pass ran again and again, each time on new buffers. `written_bytes` has
// an entry for each buffer. It may be less than the footprint's, if a pass was watched and seen to write less.
double dirty_share(const Plan& plan, const Footprint& footprint, const std::vector<int64_t>& written_bytes,
                   int64_t cache_bytes);

}  // namespace runner
