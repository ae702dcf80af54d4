// Saves and restores the data that a plan's steps carry from one pass to the next, so that a pass can start from what
// `setup` left. This is what `state: fresh` and `state: auto` rely on.
#pragma once

#include "runner/device/cuda/calls.hpp"
#include "runner/device/cuda/changes.hpp"
#include "runner/device/device.hpp"
#include "runner/schedule/footprint.hpp"

namespace runner::cuda {

// Copies of one plan's buffers and device variables, and a record of where its managed pages were. Its functions need
// the device to be idle, leave it idle, and throw PointError.
class SavedState {
 public:
  // Takes the copies, so construct it right after `setup`. It copies only what the plan's `state` and `cache` need.
  SavedState(const Plan& plan, const Footprint& footprint, const Handles& handles, ChangeCounter& counter);

  [[nodiscard]] Carried carried() const {
    return {!regions_.empty() || !uncopied_.empty(), !pages_.empty(), uncopied_.empty()};
  }
  // The buffers that carry state but are too large to copy. restore() skips them, so the caller must refill them.
  [[nodiscard]] const std::vector<size_t>& uncopied() const { return uncopied_; }

  // Takes a second copy of each region that has changed since `setup`, for Start::saved_data. Returns whether any has.
  bool save_changes();
  // Restores what a pass starts from. `saved_data` and `fresh_data` copy the same regions, so that both leave the
  // caches in the same state.
  void restore(Start start);
  // Stops restoring the regions that a function initialises only on its first call, which it remembers in a place that
  // can't be restored, such as a static flag. Call it after a pass from fresh data. A region that changed earlier, but
  // not in that pass, gets its saved values back and keeps them.
  void keep_one_time_setup();

  // How many bytes of a buffer differ from what `setup` left. Empty if there is no copy to compare with.
  std::optional<int64_t> changed_bytes(size_t buffer);

 private:
  // A buffer or a device variable, with its copies.
  struct Region {
    std::span<char> live;
    bool on_host = false;
    std::optional<size_t> buffer;  // empty for a variable
    OwnedMemory fresh{nullptr, nullptr};
    OwnedMemory saved{nullptr, nullptr};
  };
  // A range of managed memory whose pages were all on the device, or all on the host.
  struct Pages {
    std::span<char> memory;
    bool on_device = false;
  };

  void leave_out_what_is_too_large();
  static OwnedMemory copy_of(const Region& region);
  void note_pages(std::span<char> memory, bool may_have_moved);
  int64_t changed_bytes(const Region& region);

  ChangeCounter& counter_;
  std::vector<Region> regions_;
  std::vector<size_t> uncopied_;
  std::vector<Pages> pages_;
  bool restores_all_;
};

}  // namespace runner::cuda
