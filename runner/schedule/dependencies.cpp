#include "runner/schedule/dependencies.hpp"

#include <algorithm>
#include <set>

namespace runner {
namespace {

constexpr int64_t most_comparisons = 100'000'000;

struct Touch {
  size_t step;
  Access access;
};

// Wherever the user's code goes from its pointer on, it meets what covers the rest of the buffer.
bool surely_meet(const Plan& plan, const Access& one, const Access& other) {
  const auto covers = [&](const Access& wide, const Access& guessed) {
    return wide.exact && wide.begin <= guessed.begin && wide.end == plan.buffers[wide.buffer].bytes;
  };
  return (one.exact && other.exact) || covers(one, other) || covers(other, one);
}

// A function may wait for the device itself, so nothing is certain about what it stands between.
std::vector<size_t> calls_up_to(const Operations& steps) {
  std::vector<size_t> counts{0};
  for (const Operation& operation : steps) {
    const auto* call = std::get_if<HostCall>(&operation.action);
    counts.push_back(counts.back() + (call != nullptr && !call->is_callback && call->stream ? 1 : 0));
  }
  return counts;
}

class Tracker {
 public:
  Tracker(const Plan& plan, const Operations& steps)
      : found{Precedence(plan, steps, predecessors(plan, steps)), Edges(steps.size()), {}},
        plan_(plan),
        steps_(steps),
        calls_(calls_up_to(steps)),
        live_(plan.buffers.size() + plan.modules.size()) {
    if (std::ranges::any_of(steps,
                            [&](const Operation& operation) { return is_staged_upload(plan, operation.action); })) {
      strict_.emplace(plan, steps, predecessors(plan, steps), true);
    }
  }

  // An access is forgotten once a later one stands for it: a write that follows it and covers it.
  void add(size_t step, const Access& access) {
    std::vector<Touch>& live = live_[access.buffer];
    comparisons += std::ssize(live);
    std::erase_if(live, [&](const Touch& touch) {
      const Access& earlier = touch.access;
      if (touch.step == step || earlier.end <= access.begin || access.end <= earlier.begin) return false;
      const bool ordered = found.precedence.before(touch.step, step);
      if (earlier.writes || access.writes) ordered ? depend(step, touch.step) : race(touch, {step, access});
      const bool may_be_on_its_way = earlier.writes && is_staged_upload(plan_, steps_[touch.step].action) && strict_ &&
                                     !strict_->before(touch.step, step);
      if (ordered && may_be_on_its_way) race(touch, {step, access});
      return ordered && access.writes && access.exact >= earlier.exact && access.begin <= earlier.begin &&
             earlier.end <= access.end;
    });
    live.push_back({step, access});
  }

  Dependencies found;
  int64_t comparisons = 0;

 private:
  void depend(size_t step, size_t earlier) {
    if (found.data[step].empty() || found.data[step].back() != earlier) found.data[step].push_back(earlier);
  }

  void race(const Touch& first, const Touch& second) {
    const auto is_write = [](const Access& access) { return access.writes && !access.assumed; };
    if (!is_write(first.access) && !is_write(second.access)) return;
    if (!surely_meet(plan_, first.access, second.access) || calls_[second.step + 1] != calls_[first.step]) return;
    if (!reported_.emplace(steps_[first.step].span.offset, steps_[second.step].span.offset).second) return;
    found.races.push_back({first.step, second.step, first.access, second.access});
  }

  const Plan& plan_;
  const Operations& steps_;
  std::optional<Precedence> strict_;
  std::vector<size_t> calls_;
  std::vector<std::vector<Touch>> live_;
  std::set<std::pair<size_t, size_t>> reported_;
};

}  // namespace

std::optional<Dependencies> dependencies_of(const Plan& plan, const Operations& steps) {
  if (!Precedence::is_affordable(plan, steps)) return std::nullopt;
  const auto accesses = accesses_of(plan, steps);
  std::vector<bool> written(plan.buffers.size() + plan.modules.size());
  for (const std::vector<Access>& some : accesses) {
    for (const Access& access : some) written[access.buffer] = written[access.buffer] || access.writes;
  }
  Tracker tracker(plan, steps);
  for (size_t step = 0; step < steps.size(); ++step) {
    for (const Access& access : accesses[step]) {
      if (written[access.buffer]) tracker.add(step, access);
      if (tracker.comparisons > most_comparisons) return std::nullopt;
    }
  }
  return std::move(tracker.found);
}

}  // namespace runner
