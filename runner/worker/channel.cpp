#include "runner/worker/channel.hpp"

#include <cstring>

#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

#include "runner/plan/plan_wire.hpp"
#include "runner/support/interrupt.hpp"

namespace runner {

RUNNER_WIRE_FIELDS(DeviceInfo, name, uuid, driver, toolkit, pcie_link, numa_node, predicted, can_prefetch,
                   has_memory_pools, has_launch_carveout, has_context_events, compute_capability, sms, warp_size,
                   max_threads_per_block, max_threads_per_sm, max_blocks_per_sm, max_shared_bytes_per_block,
                   shared_bytes_per_sm, l2_bytes, memory_bytes, copy_engines, registers_per_sm, peak_gb_per_s,
                   peak_gflop_per_s)
RUNNER_WIRE_FIELDS(Interval, low, high)
RUNNER_WIRE_FIELDS(Series, name, median_us, samples_us)
RUNNER_WIRE_FIELDS(CodeUse, name, source_name, compiler, facts, launch, occupancy)
RUNNER_WIRE_FIELDS(Telemetry, sm_clock_mhz, max_sm_clock_mhz, memory_clock_mhz, other_processes, temperature_c, power_w,
                   energy_j, throttle_reasons)
RUNNER_WIRE_FIELDS(Verified, untouched, passing_zeros, max_error)
RUNNER_WIRE_FIELDS(Figures, values, problems)
RUNNER_WIRE_FIELDS(Drift, only_pages, kept_us, fresh_us, clock, kept_problem)
RUNNER_WIRE_FIELDS(HostReference, name, median_us, copying_us)
RUNNER_WIRE_FIELDS(Measurement, status, error, series, median_us, min_us, interval_us, tick_us, stop_reason, code,
                   telemetry, verified, state, drift, distant_mean_us, rates, figures, seconds_into_run, again_with,
                   host_reference)
RUNNER_WIRE_FIELDS(Period, start_us, end_us)
RUNNER_WIRE_FIELDS(ApiCall, name, thread, time)
RUNNER_WIRE_FIELDS(DeviceWork, kind, name, grid, block, bytes, direction, stream, time, call, graph_node, step,
                   step_in_graph)
RUNNER_WIRE_FIELDS(Timeline, work, calls, steps)
RUNNER_WIRE_FIELDS(BusSpeed, latency_us, gb_per_s)
RUNNER_WIRE_FIELDS(BusRates, upload, download)
RUNNER_WIRE_FIELDS(Traced, typical, alone, bus_rates)
RUNNER_WIRE_FIELDS(Instruction, kind, flops, callee)
RUNNER_WIRE_FIELDS(CountedInstruction, offset, instruction, warps, threads, threads_on, sectors, ideal_sectors, lines,
                   wavefronts, ideal_wavefronts, local_sectors, local_accesses, global_atomics, shared_atomics)
RUNNER_WIRE_FIELDS(CountedKernel, name, symbol, block, launches, step, step_in_graph, launches_of_step, values,
                   instructions, weight, cubin)
RUNNER_WIRE_FIELDS(Hello, device, error, index_among_several)
RUNNER_WIRE_FIELDS(Reply, measurement, traced, counted, is_unavailable, is_last, deserves_new_worker, has_compiled,
                   seconds)

// cereal finds it by its namespace, and calls it both to save and to load.
// NOLINTBEGIN(misc-use-internal-linkage, misc-const-correctness)
template <class Archive>
void serialize(Archive& archive, Request& request) {
  auto& [task, plan, output, path, usual_us] = request;
  archive(task, plan, output, path, usual_us);
  for (Module& module : plan.modules) {
    if constexpr (Archive::is_loading::value) {
      std::string binary;
      archive(binary);
      module.binary = std::make_shared<const std::string>(std::move(binary));
    } else {
      archive(*module.binary);
    }
  }
}
// NOLINTEND(misc-use-internal-linkage, misc-const-correctness)

std::string checkpoint_of(const Measurement& measurement) { return to_wire(measurement); }
Measurement measurement_from(const std::string& checkpoint) { return from_wire<Measurement>(checkpoint); }

// Waits in short slices, because a signal that arrives just before poll() wouldn't interrupt it.
void Channel::wait_for(short event) const {
  constexpr int slice_ms = 50;
  for (pollfd watched{socket_, event, 0}; poll(&watched, 1, slice_ms) <= 0;) {
    throw_if_interrupted();
    if (stopwatch_.seconds() > timeout_s_) throw ChannelTimedOut();
  }
}

void Channel::spin_until_readable() const {
  constexpr double longest_us = 300;
  const Stopwatch waited;
  for (pollfd watched{socket_, POLLIN, 0}; poll(&watched, 1, 0) == 0 && waited.microseconds() < longest_us;)
    sched_yield();
}

void Channel::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN) throw ChannelClosed();
    if (sent > 0) bytes.remove_prefix(static_cast<size_t>(sent));
    if (!bytes.empty()) wait_for(POLLOUT);
  }
}

std::string Channel::read(size_t size) const {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    wait_for(POLLIN);
    const ssize_t received = recv(socket_, &bytes[done], size - done, 0);
    if (received <= 0) throw ChannelClosed();
    done += static_cast<size_t>(received);
  }
  return bytes;
}

template <class Message>
void Channel::send(const Message& message) const {
  std::string bytes = to_wire(uint64_t{0}, message);
  const uint64_t size = bytes.size() - sizeof size;
  std::memcpy(bytes.data(), &size, sizeof size);
  write(bytes);
}

template <class Message>
Message Channel::receive() const {
  uint64_t size = 0;
  std::memcpy(&size, read(sizeof size).data(), sizeof size);
  return from_wire<Message>(read(size));
}

template void Channel::send(const Hello&) const;
template void Channel::send(const Request&) const;
template void Channel::send(const Reply&) const;
template void Channel::send(const std::string&) const;
template std::string Channel::receive() const;
template Hello Channel::receive() const;
template Request Channel::receive() const;
template Reply Channel::receive() const;

}  // namespace runner
