#include "runner/schedule/dependencies.hpp"

#include <algorithm>
#include <bit>
#include <set>

namespace runner {
namespace {

constexpr int64_t most_comparisons = 50'000'000;

struct Touch {
  size_t step;
  Access access;
};

// Whether the two certainly overlap. How far the user's code reaches from a pointer is unknown, but it must meet an
// access that covers all the rest of the buffer.
bool surely_meet(const Plan& plan, const Access& one, const Access& other) {
  const auto covers = [&](const Access& wide, const Access& guessed) {
    return wide.exact && wide.begin <= guessed.begin && wide.end == plan.buffers[wide.buffer].bytes;
  };
  return (one.is_known() && other.is_known()) || covers(one, other) || covers(other, one);
}

// Counts the functions that use CUDA, up to each step. Such a function may wait for the device itself, so no race is
// certain between steps on either side of one.
std::vector<size_t> calls_up_to(const Operations& steps) {
  std::vector<size_t> counts{0};
  for (const Operation& operation : steps) {
    const auto* call = std::get_if<HostCall>(&operation.action);
    counts.push_back(counts.back() + (call != nullptr && !call->is_callback && call->stream ? 1 : 0));
  }
  return counts;
}

// The accesses to one buffer that a later step may conflict with. They are filed by the bit width of their length, and
// then by their start, so that those near a range are found without looking at the rest.
class TouchIndex {
 public:
  void add(const Touch& touch) {
    const auto width = std::bit_width(static_cast<uint64_t>(touch.access.end - touch.access.begin));
    by_width_[static_cast<int>(width)].emplace(touch.access.begin, touch);
  }

  // Calls `visit` for each access that overlaps this one, and forgets those for which it returns true. Returns how many
  // it looked at.
  template <class Visit>
  int64_t visit_overlapping(const Access& access, const Visit& visit) {
    int64_t looked_at = 0;
    for (auto& [width, touches] : by_width_) {
      const auto longest = static_cast<int64_t>((uint64_t{1} << static_cast<unsigned>(width)) - 1);
      for (auto it = touches.upper_bound(access.begin - longest); it != touches.end() && it->first < access.end;
           ++looked_at) {
        it = overlap(it->second.access, access) && visit(it->second) ? touches.erase(it) : std::next(it);
      }
    }
    return looked_at;
  }

 private:
  std::map<int, std::multimap<int64_t, Touch>> by_width_;
};

class Tracker {
 public:
  Tracker(const Plan& plan, const Operations& steps, StepOrder order)
      : found{std::move(order), Edges(steps.size()), Edges(steps.size()), {}, {}},
        plan_(plan),
        steps_(steps),
        calls_(calls_up_to(steps)),
        reads_(plan.buffers.size() + plan.modules.size()),
        writes_(reads_.size()) {}

  void add(const Touch& touch) {
    const Access& access = touch.access;
    const auto visit = [&](const Touch& earlier) { return earlier.step != touch.step && meet(earlier, touch); };
    comparisons += writes_[access.buffer].visit_overlapping(access, visit);
    if (access.writes) comparisons += reads_[access.buffer].visit_overlapping(access, visit);
    (access.writes ? writes_ : reads_)[access.buffer].add(touch);
  }

  Dependencies found;
  int64_t comparisons = 0;

 private:
  // Notes a conflict. Returns whether the later access can stand in for the earlier one from now on, by being a write
  // that follows and covers it.
  bool meet(const Touch& earlier, const Touch& later) {
    const Access& first = earlier.access;
    const Access& second = later.access;
    const bool ordered = found.order.observed.before(earlier.step, later.step);
    // A blocking upload has read its source when it returns, even if the data hasn't arrived.
    const auto* copy = std::get_if<Copy>(&steps_[earlier.step].action);
    const bool promised = ordered && (found.order.is_promised(earlier.step, later.step) ||
                                      (copy != nullptr && copy->blocking && !first.writes));
    if (ordered) depend(earlier, later);
    if (!promised) race(earlier, later, ordered);
    const bool has_gaps = second.pitch > 0 && std::tie(second.begin, second.width, second.pitch) !=
                                                  std::tie(first.begin, first.width, first.pitch);
    return promised && second.writes && (second.is_known() || !first.is_known()) && !has_gaps &&
           second.begin <= first.begin && first.end <= second.end;
  }

  void depend(const Touch& earlier, const Touch& later) {
    const auto append = [&](std::vector<size_t>& steps) {
      if (steps.empty() || steps.back() != earlier.step) steps.push_back(earlier.step);
    };
    append(found.data[later.step]);
    // The user's code may write only a part of what a copy or a set has initialised.
    const bool may_keep = !later.access.is_known() && earlier.access.is_known();
    if (earlier.access.writes && (later.access.use.reads || may_keep)) append(found.flow[later.step]);
    if (earlier.access.use.reads && !later.access.use.reads && later.access.buffer < plan_.buffers.size() &&
        stream_of(steps_[earlier.step].action) != stream_of(steps_[later.step].action))
      found.reuses.push_back({earlier.step, later.step, later.access.buffer});
  }

  void race(const Touch& first, const Touch& second, bool ordered_in_practice) {
    const auto is_write = [](const Access& access) { return access.writes && !access.assumed; };
    if (!is_write(first.access) && !is_write(second.access)) return;
    if (!surely_meet(plan_, first.access, second.access) || calls_[second.step + 1] != calls_[first.step]) return;
    if (!reported_.insert({steps_[first.step].id, steps_[second.step].id}).second) return;
    found.races.push_back({first.step, second.step, first.access, second.access, ordered_in_practice});
  }

  const Plan& plan_;
  const Operations& steps_;
  std::vector<size_t> calls_;
  std::vector<TouchIndex> reads_, writes_;  // by buffer
  std::set<std::pair<StepId, StepId>> reported_;
};

}  // namespace

std::optional<StepOrder> StepOrder::of(const Plan& plan, const Operations& steps) {
  auto observed = Precedence::of(plan, steps);
  if (!observed) return std::nullopt;
  if (std::ranges::none_of(steps, [&](const Operation& step) { return waits_without_promise(plan, step.action); }))
    return StepOrder{std::move(*observed), std::nullopt};
  auto promised = Precedence::of(plan, steps, Order::promised);
  if (!promised) return std::nullopt;
  return StepOrder{std::move(*observed), std::move(promised)};
}

std::optional<Dependencies> dependencies_of(const Plan& plan, const Operations& steps) {
  auto order = StepOrder::of(plan, steps);
  if (!order) return std::nullopt;
  const auto accesses = accesses_of(plan, steps);
  std::vector<bool> written(plan.buffers.size() + plan.modules.size());
  for (const std::vector<Access>& some : accesses) {
    for (const Access& access : some) written[access.buffer] = written[access.buffer] || access.writes;
  }
  Tracker tracker(plan, steps, std::move(*order));
  for (size_t step = 0; step < steps.size(); ++step) {
    for (const Access& access : accesses[step]) {
      if (written[access.buffer]) tracker.add({step, access});
      if (tracker.comparisons > most_comparisons) return std::nullopt;
    }
  }
  return std::move(tracker.found);
}

}  // namespace runner
