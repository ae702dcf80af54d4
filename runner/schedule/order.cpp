#include "runner/schedule/order.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace runner {
namespace {

using Steps = std::vector<size_t>;

void include(Steps& steps, std::optional<size_t> step) {
  if (step) steps.push_back(*step);
}

// cudaFree and cudaFreeHost wait for the device. Plain free() doesn't, and nor does cudaFree of memory from the pool.
bool is_waiting_free(const Plan& plan, const Operation::Action& action) {
  const auto* allocation = std::get_if<Allocation>(&action);
  return allocation != nullptr && allocation->frees && !allocation->stream && !allocation->pooled &&
         plan.buffers[allocation->buffer].memory != Memory::pageable;
}

// The legacy stream and the blocking streams wait for each other. Non-blocking streams stay out of that.
class Ordering {
 public:
  Ordering(const Plan& plan, Order order)
      : plan_(plan), order_(order), last_in_stream_(plan.streams.size()), last_record_(plan.events.size()) {}

  Steps next(size_t step, const Operation::Action& action) {
    if (is_waiting_free(plan_, action) && (order_ != Order::promised || !waits_without_promise(plan_, action)))
      return awaited_by(Sync());
    if (const auto* sync = std::get_if<Sync>(&action)) return awaited_by(*sync);
    const auto stream = stream_of(action);
    if (!stream) return {};

    Steps before = pending_in(*stream);
    if (is_legacy(*stream)) {
      last_legacy_ = step;
      used_since_legacy_.clear();
    } else if (!plan_.streams[*stream].non_blocking) {
      include(before, last_legacy_);
      used_since_legacy_.insert(*stream);
    }
    if (const auto* wait = std::get_if<Wait>(&action)) include(before, last_record_[wait->event]);
    if (const auto* record = std::get_if<Record>(&action)) last_record_[record->event] = step;
    last_in_stream_[*stream] = step;
    return before;
  }

 private:
  [[nodiscard]] bool is_legacy(size_t stream) const {
    return order_ != Order::without_barriers && plan_.streams[stream].kind == Stream::Kind::legacy;
  }

  [[nodiscard]] Steps pending_in(size_t stream) const {
    Steps steps;
    include(steps, last_in_stream_[stream]);
    if (!is_legacy(stream)) return steps;
    for (const size_t other : used_since_legacy_) include(steps, last_in_stream_[other]);
    return steps;
  }

  [[nodiscard]] Steps awaited_by(const Sync& sync) const {
    if (sync.target == Sync::Target::stream) return pending_in(sync.index);
    Steps steps;
    if (sync.target == Sync::Target::event) {
      include(steps, last_record_[sync.index]);
    } else {
      for (const auto last : last_in_stream_) include(steps, last);
    }
    return steps;
  }

  const Plan& plan_;
  Order order_;
  std::vector<std::optional<size_t>> last_in_stream_, last_record_;
  std::optional<size_t> last_legacy_;
  std::set<size_t> used_since_legacy_;
};

}  // namespace

Edges predecessors(const Plan& plan, const Operations& steps, Order order) {
  Ordering ordering(plan, order);
  std::vector<Steps> result;
  result.reserve(steps.size());
  for (size_t step = 0; step < steps.size(); ++step) result.push_back(ordering.next(step, steps[step].action));
  return result;
}

bool blocks_host(const Plan& plan, const Operation::Action& action) {
  if (const auto* copy = std::get_if<Copy>(&action)) return blocks_host(plan, *copy);
  return !stream_of(action);
}

// From "API synchronization behavior" in CUDA's reference. An asynchronous copy is promised to wait only from host to
// host. A blocking upload from pageable memory returns once its data is staged, which may be before it has arrived.
bool waits_without_promise(const Plan& plan, const Operation::Action& action) {
  if (is_waiting_free(plan, action)) return is_page_locked(plan.buffers[std::get<Allocation>(action).buffer].memory);
  const auto* copy = std::get_if<Copy>(&action);
  if (copy == nullptr || !blocks_host(plan, *copy)) return false;
  const auto is_on_host = [&](const Address& address) {
    const Memory memory = plan.buffers[address.buffer].memory;
    return memory != Memory::device && memory != Memory::managed;
  };
  return copy->blocking ? pageable_side(plan, action) == copy->from.buffer
                        : !is_on_host(copy->from) || !is_on_host(copy->to);
}

bool is_work(const Operation::Action& action) {
  return std::visit(
      []<class Kind>(const Kind&) {
        return !std::is_same_v<Kind, Record> && !std::is_same_v<Kind, Wait> && !std::is_same_v<Kind, Sync> &&
               !std::is_same_v<Kind, Mark> && !std::is_same_v<Kind, Elapsed>;
      },
      action);
}

// A clock that is being built. Only its lanes that have had work take time.
class Precedence::Clock {
 public:
  explicit Clock(size_t lanes) : after_(lanes) {}

  void join(Tick tick) {
    if (after_[tick.lane] == 0) used_.push_back(tick.lane);
    after_[tick.lane] = std::max(after_[tick.lane], tick.step + 1);
    ++joins;
  }
  void join(std::span<const Tick> ticks) {
    for (const Tick tick : ticks) join(tick);
  }

  // Appends the clock to `ticks`, and starts a new one.
  void move_to(std::vector<Tick>& ticks) {
    if (!std::ranges::is_sorted(used_)) std::ranges::sort(used_);
    for (const uint32_t lane : used_) ticks.push_back({lane, std::exchange(after_[lane], 0) - 1});
    used_.clear();
  }

  size_t joins = 0;

 private:
  std::vector<uint32_t> after_;  // for each lane, one more than its last step
  std::vector<uint32_t> used_;
};

std::optional<Precedence> Precedence::of(const Plan& plan, const Operations& steps, Order order, const Edges& more) {
  constexpr size_t most_ticks = 16'000'000;
  constexpr size_t most_joins = 200'000'000;
  const Edges edges = predecessors(plan, steps, order);
  Precedence result;
  Clock clock(plan.streams.size() + 1);
  const auto join_end_of = [&](size_t step) {
    clock.join(result.clock_of(step));
    if (is_work(steps[step].action)) clock.join({result.lane_of_[step], static_cast<uint32_t>(step)});
  };
  std::vector<Tick> host;  // what the host knows to be done
  for (size_t step = 0; step < steps.size(); ++step) {
    const Operation::Action& action = steps[step].action;
    result.lane_of_.push_back(static_cast<uint32_t>(stream_of(action).value_or(plan.streams.size())));
    clock.join(host);
    std::ranges::for_each(edges[step], join_end_of);
    if (!more.empty()) std::ranges::for_each(more[step], join_end_of);
    clock.move_to(result.ticks_);
    result.starts_.push_back(result.ticks_.size());
    if (result.ticks_.size() > most_ticks || clock.joins > most_joins) return std::nullopt;
    if (!blocks_host(plan, action)) continue;

    const auto* copy = std::get_if<Copy>(&action);
    if (order != Order::promised || copy == nullptr || !waits_without_promise(plan, action)) {
      join_end_of(step);
    } else if (copy->blocking) {
      // A blocking upload does wait for the work ahead of it, before it stages its own data.
      clock.join(result.clock_of(step));
    } else {
      continue;
    }
    host.clear();
    clock.move_to(host);
  }
  return result;
}

bool Precedence::before(size_t earlier, size_t later) const {
  const auto clock = clock_of(later);
  const auto tick = std::ranges::lower_bound(clock, lane_of_[earlier], {}, &Tick::lane);
  return tick != clock.end() && tick->lane == lane_of_[earlier] && tick->step >= earlier;
}

std::vector<size_t> Precedence::last_before(size_t step) const {
  std::vector<size_t> last;
  for (const Tick tick : clock_of(step)) last.push_back(tick.step);
  return last;
}

}  // namespace runner
