#include "runner/schedule/order.hpp"

#include <set>

namespace runner {
namespace {

using Steps = std::vector<size_t>;

void include(Steps& steps, std::optional<size_t> step) {
  if (step) steps.push_back(*step);
}

// The legacy stream and the blocking streams wait for each other. Non-blocking streams stay out of that.
class Ordering {
 public:
  explicit Ordering(const Plan& plan)
      : plan_(plan), last_in_stream_(plan.streams.size()), last_record_(plan.events.size()) {}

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
  [[nodiscard]] bool is_legacy(size_t stream) const { return plan_.streams[stream].kind == Stream::Kind::legacy; }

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
  std::vector<std::optional<size_t>> last_in_stream_, last_record_;
  std::optional<size_t> last_legacy_;
  std::set<size_t> used_since_legacy_;
};

}  // namespace

std::vector<std::vector<size_t>> predecessors(const Plan& plan, const Operations& steps) {
  Ordering ordering(plan);
  std::vector<Steps> result;
  result.reserve(steps.size());
  for (size_t step = 0; step < steps.size(); ++step) result.push_back(ordering.next(step, steps[step].action));
  return result;
}

}  // namespace runner
