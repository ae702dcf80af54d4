// All that measuring needs of a GPU, or of a model of one.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "runner/device/device_info.hpp"
#include "runner/device/occupancy.hpp"
#include "runner/plan/plan.hpp"

namespace runner {

enum class Status : uint8_t { ok, skipped, failed, wrong, crashed, timeout };

// The point can't be measured. After `crashed`, neither can any other in this process.
struct PointError : std::runtime_error {
  PointError(Status outcome, const std::string& message) : std::runtime_error(message), status(outcome) {}
  Status status;
};

// Tracing doesn't work here. Measuring still does.
struct TraceUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Sample {
  double wall_us = 0;
  double issue_us = 0;
  double cpu_us = 0;
  double gpu_us = 0;              // only with `clock: gpu`
  std::vector<double> timers_us;  // as in Plan::timers
};

// A kernel, a copy or a set.
struct DeviceWork {
  enum class Kind : uint8_t { kernel, copy, set };

  Kind kind = Kind::kernel;
  std::string name;
  Extents grid{}, block{};
  std::optional<int64_t> bytes;
};

// Only for what is_device_work() accepts.
DeviceWork work_of(const Plan& plan, const Operation::Action& action);

struct TracedOperation {
  size_t step = 0;  // in Plan::steps
  double start_us = 0;
  double end_us = 0;
  std::optional<DeviceWork> part = std::nullopt;  // a graph or a function can have many
  double issued_us = 0;    // when the call returned; or began, if it was still going at the start
  uint32_t stream_id = 0;  // as CUPTI numbers streams
};
using Trace = std::vector<TracedOperation>;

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

// A plan with its memory filled and its setup done. Each function of the first group makes one pass, `before_each`
// included.
class PreparedPlan {
 public:
  PreparedPlan() = default;
  PreparedPlan(const PreparedPlan&) = delete;
  PreparedPlan& operator=(const PreparedPlan&) = delete;
  virtual ~PreparedPlan() = default;

  virtual void warm_up() = 0;
  virtual Sample sample() = 0;

  // Only between Device::start_tracing and stop_tracing. Times have no fixed origin.
  // `in_turn` waits for each step before the next, which gives their times alone.
  virtual Trace trace(bool in_turn) = 0;
  // Passes that aren't in turn: one, and more while `again`, given their number so far, asks for them.
  virtual std::vector<Trace> traces(const std::function<bool(size_t)>& again) {
    std::vector<Trace> passes{trace(false)};
    while (again(passes.size())) passes.push_back(trace(false));
    return passes;
  }
  // Also does `before_verify`.
  virtual void run_for_outputs() = 0;

  // Only where something is carried, and after save_state().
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
  double read_at_s = 0;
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

  // One prepared plan at a time, and `plan` must outlive it.
  virtual std::unique_ptr<PreparedPlan> prepare(const Plan& plan) = 0;

  // The smallest step of the timer behind `gpu` and `elapsed`.
  virtual double timer_tick_us() = 0;

  // It may be a tenth of a second old. The energy counts from an arbitrary start.
  virtual std::optional<Telemetry> telemetry() = 0;
  // Tracing slows every call, so nothing is sampled between these two. Either may be repeated.
  virtual void start_tracing() = 0;
  virtual void stop_tracing() = 0;

  // Ask when no plan is prepared.
  [[nodiscard]] virtual Wear wear() const { return Wear::none; }
};

}  // namespace runner
