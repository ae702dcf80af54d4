#include "runner/schedule/footprint.hpp"

#include <algorithm>

#include "runner/schedule/accesses.hpp"

namespace runner {
namespace {

using Ranges = std::vector<std::pair<int64_t, int64_t>>;

int64_t bytes_covered(Ranges& ranges) {
  std::ranges::sort(ranges);
  int64_t total = 0;
  int64_t reached = 0;
  for (const auto& [begin, end] : ranges) {
    total += std::max<int64_t>(end - std::max(begin, reached), 0);
    reached = std::max(reached, end);
  }
  return total;
}

// One buffer, followed through `setup` and then through a pass.
struct History {
  Ranges touched, written;
  Ranges overwritten;  // for certain, since the pass began
  bool read_in_pass = false;
  bool written_in_pass = false;
  bool reads_old_values = false;
  PointerUse kept_by_setup;  // through a pointer that code in `setup` may have stored

  void follow(const Access& access, int64_t bytes) {
    if (access.use.reads && !read_in_pass) reads_old_values = bytes_covered(overwritten) < bytes;
    if (access.use.writes && access.exact && !read_in_pass) overwritten.emplace_back(access.begin, access.end);
    read_in_pass = read_in_pass || access.use.reads;
    written_in_pass = written_in_pass || access.use.writes;
  }
};

class Walker {
 public:
  explicit Walker(const Plan& plan) : plan_(plan), histories_(plan.buffers.size()) {
    footprint_.buffers.resize(plan.buffers.size());
    footprint_.variables_carry_state.resize(plan.modules.size());
  }

  Footprint walk() {
    each_access(plan_.setup, [&](const Access& access) {
      footprint_.buffers[access.buffer].is_set_up = true;
      PointerUse& kept = histories_[access.buffer].kept_by_setup;
      if (access.use.escapes) kept = {true, kept.writes || access.use.writes, true};
    });
    if (runs_own_code(plan_, plan_.steps) || runs_own_code(plan_, plan_.before_each)) follow_kept_pointers();
    each_access(plan_.before_each, [&](const Access& access) { follow(access, false); });
    each_access(plan_.steps, [&](const Access& access) { follow(access, true); });
    for (size_t i = 0; i < histories_.size(); ++i) sum_up(plan_.buffers[i], histories_[i], footprint_.buffers[i]);
    return std::move(footprint_);
  }

 private:
  // A step's reads come before its writes.
  template <class Visit>
  void each_access(const Operations& operations, const Visit& visit) {
    for (std::vector<Access>& accesses : accesses_of(plan_, operations)) {
      std::ranges::partition(accesses, [](const Access& access) { return access.use.reads; });
      for (const Access& access : accesses) {
        if (access.buffer >= plan_.buffers.size()) {
          if (&operations != &plan_.setup)
            footprint_.variables_carry_state[access.buffer - plan_.buffers.size()] = true;
          continue;
        }
        BufferUse& use = footprint_.buffers[access.buffer];
        use.is_read = use.is_read || access.use.reads;
        use.is_written = use.is_written || access.use.writes;
        visit(access);
      }
    }
  }

  // A function is likely to use what `setup` gave it. A kernel can, but needs a table of addresses for that.
  void follow_kept_pointers() {
    const bool likely = calls_own_function(plan_, plan_.steps);
    for (size_t i = 0; i < histories_.size(); ++i) {
      const PointerUse use = histories_[i].kept_by_setup;
      if (use.escapes) follow({i, 0, plan_.buffers[i].bytes, use.writes, false, true, use}, likely);
    }
  }

  void follow(const Access& access, bool timed) {
    History& history = histories_[access.buffer];
    history.follow(access, plan_.buffers[access.buffer].bytes);
    if (!timed || (!access.use.reads && !access.use.writes)) return;
    history.touched.emplace_back(access.begin, access.end);
    if (!access.use.writes) return;
    history.written.emplace_back(access.begin, access.end);
    if (!access.exact) footprint_.buffers[access.buffer].writes_are_guessed = true;
  }

  static void sum_up(const Buffer& buffer, History& history, BufferUse& use) {
    use.touched_bytes = bytes_covered(history.touched);
    use.written_bytes = bytes_covered(history.written);
    use.is_pure_output = history.written_in_pass && !history.read_in_pass && !buffer.transient;
    use.carries_state = history.written_in_pass && history.reads_old_values && !buffer.reset && !buffer.transient;
  }

  const Plan& plan_;
  std::vector<History> histories_;
  Footprint footprint_;
};

}  // namespace

Footprint footprint_of(const Plan& plan) {
  Footprint footprint = Walker(plan).walk();
  bool all_declared = true;
  for_each_timed(plan, [&](const Operation& operation) {
    const RoutineCall* invoked = routine_call_of(operation.action);
    if (invoked != nullptr) footprint.declared_bytes += invoked->bytes;
    if (invoked != nullptr ? invoked->bytes == 0 : is_device_work(operation.action)) all_declared = false;
  });
  if (!all_declared) footprint.declared_bytes = 0;
  return footprint;
}

bool time_follows_data(const Plan& plan) {
  bool follows = false;
  for_each_timed(plan, [&](const Operation& operation) {
    const RoutineCall* invoked = routine_call_of(operation.action);
    if (invoked != nullptr && (invoked->own || invoked->name == "chase")) follows = true;
  });
  return follows;
}

// Each byte that a pass touches pushes another out of the cache. With this share dirty, the pass therefore pays for
// writing back as many bytes as it writes itself.
double dirty_share(const Plan& plan, const Footprint& footprint, const std::vector<int64_t>& written_bytes,
                   int64_t cache_bytes) {
  double touched = 0;
  double written = 0;
  bool sizes_mislead = false;
  for (size_t i = 0; i < plan.buffers.size(); ++i) {
    if (plan.buffers[i].memory != Memory::device && plan.buffers[i].memory != Memory::managed) continue;
    const BufferUse& use = footprint.buffers[i];
    touched += static_cast<double>(use.is_pure_output ? written_bytes[i] : use.touched_bytes);
    written += static_cast<double>(written_bytes[i]);
    if (use.is_pure_output && written_bytes[i] < use.written_bytes / 2) sizes_mislead = true;
  }
  // If the code reaches only part of its outputs, that may be so for its inputs too. Overestimating is the safer error.
  if (sizes_mislead) touched = std::min(touched, static_cast<double>(cache_bytes));
  if (footprint.declared_bytes > 0) touched = std::min(touched, footprint.declared_bytes);
  return touched > 0 ? std::min(written / touched, 1.0) : 0;
}

}  // namespace runner
