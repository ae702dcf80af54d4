// Copies of what a plan's steps carry from one pass to the next, so that a pass can start from what `setup` left.
#pragma once

#include "runner/device/cuda/calls.hpp"
#include "runner/device/cuda/changes.hpp"
#include "runner/device/device.hpp"
#include "runner/schedule/footprint.hpp"

namespace runner::cuda {

// Its functions need the device idle, and leave it so. They throw PointError.
class SavedState {
 public:
  // Call it after `setup`. It saves nothing that the plan's `state` has no use for.
  SavedState(const Plan& plan, const Footprint& footprint, const Handles& handles, ChangeCounter& counter);

  [[nodiscard]] Carried carried() const {
    return {!regions_.empty() || !uncopied_.empty(), !pages_.empty(), uncopied_.empty()};
  }
  // The buffers that carry state, and are too large to copy. `restore` leaves them to the caller.
  [[nodiscard]] const std::vector<size_t>& uncopied() const { return uncopied_; }

  // Keeps a second copy of what differs now. Returns whether anything does.
  bool save_changes();
  // `saved_data` and `fresh_data` restore the same regions, so that they leave the caches alike.
  void restore(Start start);
  // For a function that sets something up on its first call only, and remembers that where it can't be undone. Call it
  // after a pass from fresh data. What that pass didn't change again keeps its later values from now on.
  void keep_one_time_setup();

  // How much of a buffer differs from what `setup` left. Nothing if there is no copy to compare with.
  std::optional<int64_t> changed_bytes(size_t buffer);

 private:
  struct Region {
    std::span<char> live;
    bool on_host = false;
    std::optional<size_t> buffer;  // nothing for a variable
    OwnedMemory fresh{nullptr, nullptr};
    OwnedMemory saved{nullptr, nullptr};
  };
  // A stretch of managed memory that was all on one side.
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
