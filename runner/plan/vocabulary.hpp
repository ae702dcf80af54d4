// The fixed words of the format. Where an enumeration goes with a list, both have the same order.
#pragma once

#include <cstdint>

#include "runner/support/text.hpp"

namespace runner {

enum class Memory : uint8_t { device, pinned, pageable, registered, mapped, write_combined, managed };
inline Words memory_words() {
  return {"device", "pinned", "pageable", "registered", "mapped", "write_combined", "managed"};
}

enum class Schedule : uint8_t { automatic, spin, yield, blocking };
inline Words schedule_words() { return {"auto", "spin", "yield", "blocking"}; }
inline Words place_words() { return {"device", "host"}; }

enum class Cache : uint8_t { warm, cold, dirty };
inline Words cache_words() { return {"warm", "cold", "dirty"}; }

// What a pass starts from: what the pass before left (`kept`), or what `setup` left (`fresh`).
enum class State : uint8_t { automatic, kept, fresh };
inline Words state_words() { return {"auto", "kept", "fresh"}; }

inline Words compiler_words() { return {"auto", "nvcc", "nvrtc"}; }

inline Words fill_words() { return {"permutation"}; }
inline Words priority_words() { return {"high", "low"}; }
inline Words builtin_stream_words() { return {"default", "per_thread"}; }

// What `metrics` and `expect` can read of every point, besides its marks and elapsed times.
inline Words result_words() { return {"time", "wall", "issue", "cpu", "speedup", "overlap", "concurrency"}; }
// They can read these too, unless the file gives the name to something of its own.
inline Words rate_words() { return {"gb_per_s", "gflop_per_s"}; }

}  // namespace runner
