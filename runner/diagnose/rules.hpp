// Each rule looks at the evidence and adds what it finds. A false finding costs more than a missed one, so every rule
// stays silent where it can't tell. docs/findings.md has the thresholds.
#pragma once

#include "runner/diagnose/evidence.hpp"
#include "runner/diagnose/finding.hpp"
#include "runner/diagnose/waits.hpp"

namespace runner {

using Findings = std::vector<Finding>;

// The shape of a launch: partial_warp, excess_threads, uncovered_elements, small_grid, tail_wave, low_occupancy.
void check_launches(const Evidence& evidence, Findings& findings);

// What holds the host: pageable_copy, sync_in_loop.
void check_host_waits(const Evidence& evidence, std::optional<double> avoidable_us, Findings& findings);
// What orders streams, or fails to: default_stream_barrier, device_full, race.
void check_streams(const Evidence& evidence, std::optional<double> avoidable_us, Findings& findings);
// Where the time went: queue_sharing, launch_bound, transfer_bound.
void check_trace(const Evidence& evidence, const std::vector<Delay>& delays, std::optional<double> avoidable_us,
                 Findings& findings);
// Whether the number can be trusted: untouched_output, no_work, throttled, gpu_shared, state_drift, two_modes,
// noisy.
void check_measurement(const Evidence& evidence, Findings& findings);

// The times that a step of the file makes the host wait in a loop, with nothing on the host to use the result.
std::vector<size_t> needless_waits(const Plan& plan, int line);

}  // namespace runner
