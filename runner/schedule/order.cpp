#include "runner/schedule/order.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace runner {
namespace {

using Steps = std::vector<size_t>;

void include(Steps& steps, std::optional<size_t> step) {
  if (step) steps.push_back(*step);
}

// The legacy stream and the blocking streams wait for each other. Non-blocking streams stay out of that.
class Ordering {
 public:
  Ordering(const Plan& plan, bool barriers)
      : plan_(plan), barriers_(barriers), last_in_stream_(plan.streams.size()), last_record_(plan.events.size()) {}

  Steps next(size_t step, const Operation::Action& action) {
    // cudaFree waits for the device.
    const auto* allocation = std::get_if<Allocation>(&action);
    if (allocation != nullptr && allocation->frees && !allocation->stream) return awaited_by(Sync());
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
    return barriers_ && plan_.streams[stream].kind == Stream::Kind::legacy;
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
  bool barriers_;
  std::vector<std::optional<size_t>> last_in_stream_, last_record_;
  std::optional<size_t> last_legacy_;
  std::set<size_t> used_since_legacy_;
};

}  // namespace

Edges predecessors(const Plan& plan, const Operations& steps, bool barriers) {
  Ordering ordering(plan, barriers);
  std::vector<Steps> result;
  result.reserve(steps.size());
  for (size_t step = 0; step < steps.size(); ++step) result.push_back(ordering.next(step, steps[step].action));
  return result;
}

bool holds_the_host(const Plan& plan, const Operation::Action& action) {
  if (const auto* copy = std::get_if<Copy>(&action)) return holds_the_host(plan, *copy);
  return !stream_of(action);
}

bool is_staged_upload(const Plan& plan, const Operation::Action& action) {
  const auto* copy = std::get_if<Copy>(&action);
  return copy != nullptr && !copy->blocking && plan.buffers[copy->from.buffer].memory == Memory::pageable &&
         plan.buffers[copy->to.buffer].memory == Memory::device;
}

bool is_work(const Operation::Action& action) {
  return std::visit(
      []<class Kind>(const Kind&) {
        return !std::is_same_v<Kind, Record> && !std::is_same_v<Kind, Wait> && !std::is_same_v<Kind, Sync> &&
               !std::is_same_v<Kind, Mark> && !std::is_same_v<Kind, Elapsed>;
      },
      action);
}

Precedence::Precedence(const Plan& plan, const Operations& steps, const Edges& edges, bool strict)
    : lanes_(plan.streams.size() + 1), lane_of_(steps.size()), clocks_(steps.size() * lanes_) {
  const auto clock_of = [&](size_t step) { return std::span(clocks_).subspan(step * lanes_, lanes_); };
  const auto join = [&](size_t step, std::span<uint32_t> into) {
    std::ranges::transform(into, clock_of(step), into.begin(), [](uint32_t a, uint32_t b) { return std::max(a, b); });
    if (is_work(steps[step].action))
      into[lane_of_[step]] = std::max(into[lane_of_[step]], static_cast<uint32_t>(step + 1));
  };
  std::vector<uint32_t> host(lanes_);
  for (size_t step = 0; step < steps.size(); ++step) {
    lane_of_[step] = static_cast<uint32_t>(stream_of(steps[step].action).value_or(lanes_ - 1));
    std::ranges::copy(host, clock_of(step).begin());
    for (const size_t earlier : edges[step]) join(earlier, clock_of(step));
    if (holds_the_host(plan, steps[step].action) && (!strict || !is_staged_upload(plan, steps[step].action)))
      join(step, host);
  }
}

std::vector<size_t> Precedence::last_before(size_t step) const {
  std::vector<size_t> last;
  for (const uint32_t time : std::span(clocks_).subspan(step * lanes_, lanes_)) {
    if (time > 0) last.push_back(time - 1);
  }
  return last;
}

}  // namespace runner
