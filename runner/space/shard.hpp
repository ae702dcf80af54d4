// Splits a sweep among several runs. Where a point goes follows from its parameters, so it stays there when other
// points are added, and every machine comes to the same split.
#pragma once

#include <map>
#include <vector>

#include "runner/space/space.hpp"

namespace runner {

struct Shard {
  uint64_t number = 1;
  uint64_t count = 1;
};

// From a point to those that its baseline, `verify` and `at` refer to.
using Needs = std::multimap<PointIndex, PointIndex>;

// Points that refer to each other stay together, up to this many. A larger group is spread, or a sweep with one
// baseline would be one shard's work, and each shard then measures what its part of the group needs.
constexpr size_t largest_whole_group = 100;

// For each of the sorted `points`, whether this shard runs it.
std::vector<bool> share_of(const Shard& shard, const Space& space, const std::vector<PointIndex>& points,
                           const Needs& needs);

}  // namespace runner
