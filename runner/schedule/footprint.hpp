// What one pass does to each buffer. It tells which buffers carry state from one pass to the next, and how much of the
// pass's memory traffic is writes.
#pragma once

#include "runner/plan/plan.hpp"

namespace runner {

struct BufferUse {
  // By the timed steps. The user's code is taken to reach as far as it can.
  int64_t touched_bytes = 0;
  int64_t written_bytes = 0;
  bool writes_are_guessed = false;

  // By any step, also an untimed one.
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

// The share of the cache that a long series of such passes over ever new buffers would keep dirty. `written_bytes` has
// an entry for each buffer, and may be less than its footprint says where a pass was watched.
double dirty_share(const Plan& plan, const Footprint& footprint, const std::vector<int64_t>& written_bytes,
                   int64_t cache_bytes);

}  // namespace runner
