// Splits a sweep among several runs, for --shard. A point's shard comes from a hash of its parameters, so every machine
// arrives at the same split, and a point stays in its shard when others are added.
#pragma once

#include <map>
#include <vector>

#include "runner/space/space.hpp"

namespace runner {

// Shard `number` of `count`. Numbers start at 1.
struct Shard {
  uint64_t number = 1;
  uint64_t count = 1;
};

// Maps a point to the points that it needs for `baseline`, `verify` or `at`.
using Needs = std::multimap<PointIndex, PointIndex>;

// Points that refer to each other stay in one shard, in groups of up to this size. A larger group is spread over the
// shards, each of which also measures the points that its part needs. Otherwise a sweep with a single baseline would
// all go to one shard.
constexpr size_t largest_whole_group = 100;

// For each of `points`, which must be sorted, whether this shard runs it.
std::vector<bool> share_of(const Shard& shard, const Space& space, const std::vector<PointIndex>& points,
                           const Needs& needs);

}  // namespace runner
