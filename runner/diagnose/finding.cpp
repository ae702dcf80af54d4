#include "runner/diagnose/finding.hpp"

namespace runner {
namespace {

const Words& doubting_codes() {
  static const Words codes{"untouched_output", "no_work", "throttled", "gpu_shared", "noisy", "two_modes"};
  return codes;
}

}  // namespace

const Words& finding_codes() {
  static const Words codes = [] {
    Words all{"partial_warp",
              "excess_threads",
              "uncovered_elements",
              "default_stream_barrier",
              "pageable_copy",
              "sync_in_loop",
              "race",
              "device_full",
              "same_code",
              "small_grid",
              "tail_wave",
              "low_occupancy",
              "queue_sharing",
              "launch_bound",
              "transfer_bound",
              "state_drift"};
    all.insert(all.end(), doubting_codes().begin(), doubting_codes().end());
    return all;
  }();
  return codes;
}

bool casts_doubt(std::string_view code) { return contains(doubting_codes(), code); }

}  // namespace runner
