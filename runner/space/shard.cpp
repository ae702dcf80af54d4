#include "runner/space/shard.hpp"

#include <algorithm>
#include <numeric>

#include "runner/support/hash.hpp"

namespace runner {
namespace {

// The parameters are sorted before hashing, so that the order of the axes doesn't matter.
uint64_t hash_of_parameters(const Space& space, PointIndex point) {
  const std::vector<Parameter>& parameters = space.experiment().parameters;
  Words pairs;
  for (size_t i = 0; i < parameters.size(); ++i)
    pairs.push_back(parameters[i].name + '=' + to_text(space.value(point, i)));
  std::ranges::sort(pairs);
  return std::stoull(hash_text(joined(pairs)), nullptr, 16);
}

// A union-find structure. Each group is represented by a point that others in it need.
class Groups {
 public:
  explicit Groups(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  size_t of(size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(size_t member, size_t needed) {
    const size_t group = of(needed);
    parents_[of(member)] = group;
  }

 private:
  std::vector<size_t> parents_;
};

}  // namespace

std::vector<bool> share_of(const Shard& shard, const Space& space, const std::vector<PointIndex>& points,
                           const Needs& needs) {
  const auto place = [&](PointIndex point) {
    return static_cast<size_t>(std::ranges::lower_bound(points, point) - points.begin());
  };
  Groups groups(points.size());
  for (const auto& [point, needed] : needs) groups.join(place(point), place(needed));
  std::vector<size_t> sizes(points.size());
  for (size_t i = 0; i < points.size(); ++i) ++sizes[groups.of(i)];

  std::vector<PointIndex> waiting;
  for (size_t i = 0; i < points.size(); ++i) {
    const size_t deciding = sizes[groups.of(i)] <= largest_whole_group ? groups.of(i) : i;
    if (hash_of_parameters(space, points[deciding]) % shard.count + 1 == shard.number) waiting.push_back(points[i]);
  }
  std::vector<bool> taken(points.size());
  while (!waiting.empty()) {
    const PointIndex point = waiting.back();
    waiting.pop_back();
    if (taken[place(point)]) continue;
    taken[place(point)] = true;
    for (auto [need, last] = needs.equal_range(point); need != last; ++need) waiting.push_back(need->second);
  }
  return taken;
}

}  // namespace runner
