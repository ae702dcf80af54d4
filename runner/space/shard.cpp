#include "runner/space/shard.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "runner/space/problems.hpp"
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

size_t place_in(const std::vector<PointIndex>& points, PointIndex point) {
  return static_cast<size_t>(std::ranges::lower_bound(points, point) - points.begin());
}

std::vector<PointIndex> own_groups(const Shard& shard, const Space& space, const std::vector<PointIndex>& points,
                                   const Needs& needs) {
  Groups groups(points.size());
  for (const auto& [point, needed] : needs) groups.join(place_in(points, point), place_in(points, needed));
  std::vector<size_t> sizes(points.size());
  for (size_t i = 0; i < points.size(); ++i) ++sizes[groups.of(i)];

  std::vector<PointIndex> own;
  for (size_t i = 0; i < points.size(); ++i) {
    const size_t deciding = sizes[groups.of(i)] <= largest_whole_group ? groups.of(i) : i;
    if (shard.takes_turn(hash_of_parameters(space, points[deciding]))) own.push_back(points[i]);
  }
  return own;
}

// A point of a problem that can have no winner, such as a baseline's, goes wherever it is needed. If nothing needs it,
// it goes by its hash.
std::vector<PointIndex> own_problems(const Shard& shard, const Space& space, const std::vector<PointIndex>& points,
                                     const Needs& needs) {
  const Problems problems(space);
  std::map<PointIndex, bool> is_own;
  for (const PointIndex point : points) {
    if (may_win(space, point)) is_own.emplace(problems.problem_of(point), false);
  }
  for (uint64_t turn = 0; auto& [problem, own] : is_own) own = shard.takes_turn(turn++);
  std::set<PointIndex> needed;
  for (const auto& [point, other] : needs) {
    if (is_own.contains(problems.problem_of(point))) needed.insert(other);
  }

  std::vector<PointIndex> own;
  std::ranges::copy_if(points, std::back_inserter(own), [&](PointIndex point) {
    const auto problem = is_own.find(problems.problem_of(point));
    if (problem != is_own.end()) return problem->second;
    return !needed.contains(point) && shard.takes_turn(hash_of_parameters(space, point));
  });
  return own;
}

}  // namespace

std::vector<Share> share_of(const Shard& shard, const Space& space, const std::vector<PointIndex>& points,
                            const Needs& needs) {
  std::vector<PointIndex> waiting = (space.experiment().best ? own_problems : own_groups)(shard, space, points, needs);
  std::vector<Share> shares(points.size(), Share::none);
  for (const PointIndex point : waiting) shares[place_in(points, point)] = Share::own;
  while (!waiting.empty()) {
    const PointIndex point = waiting.back();
    waiting.pop_back();
    for (auto [need, last] = needs.equal_range(point); need != last; ++need) {
      Share& share = shares[place_in(points, need->second)];
      if (share != Share::none) continue;
      share = Share::needed;
      waiting.push_back(need->second);
    }
  }
  return shares;
}

}  // namespace runner
