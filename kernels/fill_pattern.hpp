// What a buffer starts with. Each element follows from the pattern and its index alone, in exact arithmetic, so every
// GPU and every host computes the same contents. Changing this changes users' inputs between releases.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define KERNELS_ANYWHERE __host__ __device__
#else
#define KERNELS_ANYWHERE
#endif

namespace kernels {

struct FillPattern {
  enum class Kind : uint8_t { constant, random, permutation };
  enum class Format : uint8_t { whole, f16, bf16, f32, f64 };
  Kind kind = Kind::constant;
  Format format = Format::whole;
  int element_bytes = 1;
  // A constant is the low end. Whole numbers are in two's complement.
  uint64_t whole_low = 0;
  uint64_t whole_range = 0;  // 0 stands for 2^64
  double real_low = 0;
  double real_high = 0;
  // The least and the most that the buffer's type can hold in [real_low, real_high).
  double real_least = 0;
  double real_most = 0;
  uint64_t seed = 0;
};

inline bool is_zero(const FillPattern& pattern) {
  return pattern.kind == FillPattern::Kind::constant && pattern.whole_low == 0 && pattern.real_low == 0;
}

// The output of the SplitMix64 generator at a position.
KERNELS_ANYWHERE inline uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9E3779B97F4A7C15ULL;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

// A seeded bijection on [0, count), or its inverse: a Feistel network, applied until the result is in range.
KERNELS_ANYWHERE inline uint64_t shuffled(uint64_t value, uint64_t count, uint64_t seed, bool inverse) {
  constexpr uint64_t rounds = 4;
  unsigned half_bits = 1;
  while (half_bits < 32 && (uint64_t{1} << (2 * half_bits)) < count) ++half_bits;
  const uint64_t mask = (uint64_t{1} << half_bits) - 1;
  while (true) {
    uint64_t high = value >> half_bits;
    uint64_t low = value & mask;
    for (uint64_t step = 0; step < rounds; ++step) {
      const uint64_t round = inverse ? rounds - 1 - step : step;
      uint64_t& changed = round % 2 == 0 ? high : low;
      changed ^= random_bits(seed, (round % 2 == 0 ? low : high) * rounds + round) & mask;
    }
    value = high << half_bits | low;
    if (value < count) return value;
  }
}

// A permutation is one cycle through all indices, so that no chase is caught in a short loop.
KERNELS_ANYWHERE inline uint64_t whole_element(const FillPattern& pattern, uint64_t index, uint64_t count) {
  if (pattern.kind == FillPattern::Kind::constant) return pattern.whole_low;
  if (pattern.kind == FillPattern::Kind::random) {
    const uint64_t bits = random_bits(pattern.seed, index);
    return pattern.whole_low + (pattern.whole_range == 0 ? bits : bits % pattern.whole_range);
  }
  return shuffled((shuffled(index, count, pattern.seed, true) + 1) % count, count, pattern.seed, false);
}

// Before it is rounded to the buffer's type. A random one is clamped so that rounding can't take it out of its range.
KERNELS_ANYWHERE inline double real_element(const FillPattern& pattern, uint64_t index) {
  if (pattern.kind == FillPattern::Kind::constant) return pattern.real_low;
  const double share = static_cast<double>(random_bits(pattern.seed, index) >> 11U) / 9007199254740992.0;
  const double value = fma(share, pattern.real_high, fma(-share, pattern.real_low, pattern.real_low));
  return fmin(fmax(value, pattern.real_least), pattern.real_most);
}

}  // namespace kernels
