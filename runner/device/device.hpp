// The interface through which points are measured. A real GPU (cuda/) and a model of one (model/) implement it.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "runner/counters/counted.hpp"
#include "runner/device/device_info.hpp"
#include "runner/device/occupancy.hpp"
#include "runner/plan/plan.hpp"
#include "runner/timeline/timeline.hpp"

namespace runner {

enum class Status : uint8_t { ok, skipped, failed, wrong, crashed, timeout };

// Thrown when a point can't be measured. After `crashed`, no other point can be measured in this process either.
struct PointError : std::runtime_error {
  PointError(Status outcome, const std::string& message) : std::runtime_error(message), status(outcome) {}
  Status status;
};

// An error that another worker would meet too, unless memory was short. What a Python function raises is one.
struct FinalError : PointError {
  using PointError::PointError;
};

// Thrown when the host waits for the GPU under `clock: gpu`. Other data wouldn't do better either.
struct GateTimedOut : FinalError {
  explicit GateTimedOut(const std::string& message) : FinalError(Status::failed, message) {}
};

// Thrown when tracing doesn't work on this machine. Measuring still does.
struct TraceUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The times of one pass.
struct Sample {
  double wall_us = 0;
  double issue_us = 0;
  double cpu_us = 0;
  double gpu_us = 0;              // only with `clock: gpu`
  std::vector<double> timers_us;  // as in Plan::timers
};

// Sets the work's kind, name, shape, bytes and direction to those of a launch, a copy or a set of the plan.
void describe_as_planned(const Plan& plan, const Operation::Action& action, DeviceWork& work);

// How long copies between pinned memory and the device take, in one direction.
struct BusSpeed {
  double latency_us = 0;
  double gb_per_s = 0;
};
struct BusRates {
  BusSpeed upload, download;
};

// An operation that has none of the user's code or data, so that its time depends only on the machine.
struct PlainOperation {
  enum class Kind : uint8_t { empty_launch, pinned_upload, pinned_download, pageable_upload, pageable_download };
  static constexpr int64_t most_bytes = 8 << 20;
  Kind kind = Kind::empty_launch;
  int64_t bytes = 0;
};

// What a pass of the comparison between kept and fresh state starts from.
enum class Start : uint8_t {
  saved_data,   // the values that save_state() found
  fresh_data,   // the values that `setup` left
  fresh_pages,  // the values as they are, with managed pages where `setup` left them
};

// What the steps may carry from one pass to the next, in a way that could change the time.
struct Carried {
  bool data = false;
  bool pages = false;
  bool can_be_saved = true;  // the data isn't too large for a pass to start from `saved_data`
};

// A plan that is ready to run: its buffers are filled and its `setup` is done. The functions down to `check_passes`
// run the steps, each time after `before_each`.
class PreparedPlan {
 public:
  PreparedPlan() = default;
  PreparedPlan(const PreparedPlan&) = delete;
  PreparedPlan& operator=(const PreparedPlan&) = delete;
  virtual ~PreparedPlan() = default;

  virtual void warm_up() = 0;
  virtual Sample sample() = 0;

  // Traces a pass. Call it only between Device::start_tracing and stop_tracing. Times have no fixed origin.
  // `in_turn` waits for each step before it issues the next, which shows how long each takes alone.
  virtual Timeline trace(bool in_turn) = 0;
  // Traces one pass, and more for as long as `again` returns true. That is called after each pass with its time, which
  // is on the clock `gpu` if the plan has that, and otherwise on `wall`.
  virtual std::vector<Timeline> traces(const std::function<bool(double)>& again) {
    std::vector<Timeline> passes{trace(false)};
    while (again(passes.back().end_us())) passes.push_back(trace(false));
    return passes;
  }
  // Reads the counters of the timed steps' kernels, in passes that all start from `start`, or without it from what the
  // pass before left. Nothing may be timed in this process afterwards. Throws CountersUnavailable.
  virtual std::vector<CountedKernel> count(std::optional<Start> /*start*/) {
    throw CountersUnavailable("this device has none");
  }
  // Makes a pass and then runs `before_verify`, so that the outputs can be read.
  virtual void run_for_outputs() = 0;

  // Takes a sample from the given state. Call it only if something is carried, and after save_state().
  virtual Sample sample_from(Start /*start*/) { return sample(); }
  // The only pass of a plan whose method is `once`.
  virtual void run_once() { warm_up(); }
  // Throws PointError if the passes so far wrote outside a buffer, or if the clock misses work that it should cover.
  // It may make a pass, and leave tracing on.
  virtual void check_passes() {}

  // These make no pass.
  [[nodiscard]] virtual Carried carried() const { return {}; }
  // Keeps a copy of the carried data. Returns whether it differs from what `setup` left.
  virtual bool save_state() { return false; }
  virtual void fill_again() = 0;
  virtual void read(const Address& from, std::span<char> into) = 0;
  virtual std::vector<CodeUse> code() = 0;
};

// The state of a GPU at one moment. What it doesn't report is missing.
struct Telemetry {
  std::optional<int64_t> sm_clock_mhz, max_sm_clock_mhz, memory_clock_mhz, other_processes;
  std::optional<double> temperature_c, power_w, energy_j;
  Words throttle_reasons;
};

// The processes that have a GPU open, as NVML lists them.
struct GpuUsers {
  struct User {
    int64_t id = 0;
    std::optional<int64_t> bytes;  // of the GPU's memory
  };
  std::vector<User> compute, graphics, mps_clients;

  // How many there are besides this one. They are counted, since in a container NVML's ids aren't those that this
  // process knows.
  [[nodiscard]] int64_t others() const;
};

// A reading of the GPU's energy counter. Both values count from an arbitrary start.
struct EnergyReading {
  double joules = 0;
  double at_s = 0;
};

// What the user's code has left behind in a process.
enum class Wear : uint8_t {
  none,
  some,   // functions have run, and may hold a little memory
  spent,  // no other point may run in it
};

class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;

  // Allocates, fills and runs `setup`. Only one prepared plan may exist at a time, and `plan` must outlive it.
  virtual std::unique_ptr<PreparedPlan> prepare(const Plan& plan) = 0;

  // Some short intervals of all lengths, on the timer behind `gpu` and `elapsed`. They show how coarse it is.
  virtual std::vector<double> timer_readings_us() { return {}; }

  // The host's time to issue the operation and wait for it. It leaves a prepared plan's data as it is. Empty if the
  // device can't time it, as when memory is short.
  virtual std::optional<double> time_us(const PlainOperation& /*operation*/) { return std::nullopt; }

  // The GPU's state, which may be a tenth of a second old. It has no energy.
  virtual std::optional<Telemetry> telemetry() = 0;
  // This may be as old too. A new reading takes milliseconds.
  virtual std::optional<EnergyReading> energy() { return std::nullopt; }
  // Tracing slows every call, so nothing is sampled between these two. Either may be repeated.
  virtual void start_tracing() = 0;
  virtual void stop_tracing() = 0;

  // What users' code has left behind in this process. Call it when no plan is prepared.
  [[nodiscard]] virtual Wear wear() const { return Wear::none; }

  // Measured once, by the first trace that needs it.
  std::optional<BusRates> bus_rates;
  // Worked out once, by the first point that needs it.
  std::optional<double> timer_tick_us;
};

}  // namespace runner
