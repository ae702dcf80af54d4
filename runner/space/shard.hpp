// Splits a sweep among several runs, for --shard. A point's shard comes from a hash of its parameters, so every machine
// arrives at the same split, and a point stays in its shard when others are added. With `best`, whole problems are
// dealt out in turn instead, since there are often only as many as there are shards.
#pragma once

#include <map>
#include <vector>

#include "runner/space/space.hpp"

namespace runner {

// Shard `number` of `count`. Numbers start at 1.
struct Shard {
  uint64_t number = 1;
  uint64_t count = 1;

  // Whether this shard gets an item, when items are dealt out in turn. `item` counts from 0.
  [[nodiscard]] bool takes_turn(uint64_t item) const { return item % count + 1 == number; }
};

// Maps a point to the points that it needs for `baseline`, `verify` or `at`.
using Needs = std::multimap<PointIndex, PointIndex>;

// Points that refer to each other stay in one shard, in groups of up to this size. A larger group is spread over the
// shards, each of which also measures the points that its part needs. Otherwise a sweep with a single baseline would
// all go to one shard.
constexpr size_t largest_whole_group = 100;

enum class Share : uint8_t { none, needed, own };

// For each of `points`, which must be sorted, whether this shard runs it, and why.
std::vector<Share> share_of(const Shard& shard, const Space& space, const std::vector<PointIndex>& points,
                            const Needs& needs);

}  // namespace runner
