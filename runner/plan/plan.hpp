// What one point does, with every value resolved. The CUDA device executes it and the model schedules it.
// A new field also goes into plan_wire.hpp, which won't compile until it does.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/fill_pattern.hpp"
#include "runner/experiment/vocabulary.hpp"
#include "runner/expression/element_type.hpp"

namespace runner {

struct Buffer {
  std::string name;
  ElementType type = ElementType::bytes;
  int64_t bytes = 0;
  Memory memory = Memory::device;
  bool portable = false;
  bool reset = false;
  kernels::FillPattern fill;
};

struct Stream {
  enum class Kind : uint8_t { legacy, per_thread, created };
  std::string name;
  Kind kind = Kind::created;
  bool non_blocking = false;
  int priority = 0;  // lower is more urgent; CUDA clamps it to the device's range
};

struct Event {
  std::string name;
  bool blocking = false;
  bool timing = false;
};

// Operations name buffers, streams, events and timers by their places in the plan's lists.
struct Address {
  size_t buffer = 0;
  int64_t offset_bytes = 0;
};

using Argument = std::variant<Address, int32_t, float, double>;
using Extents = std::array<int64_t, 3>;

struct Launch {
  std::string kernel;
  Extents grid{1, 1, 1};
  Extents block{1, 1, 1};
  int64_t shared_bytes = 0;
  std::vector<Argument> arguments;
  size_t stream = 0;
  double bytes = 0;
  double flops = 0;
  std::optional<double> estimate_us;
};

// A blocking copy goes to the legacy stream.
struct Copy {
  Address from, to;
  int64_t bytes = 0;
  size_t stream = 0;
  bool blocking = false;
};

struct Set {
  Address target;
  int64_t bytes = 0;
  int byte = 0;
  size_t stream = 0;
};

struct Record {
  size_t event = 0;
  size_t stream = 0;
};

struct Wait {
  size_t event = 0;
  size_t stream = 0;
};

struct Sync {
  enum class Target : uint8_t { device, stream, event };
  Target target = Target::device;
  size_t index = 0;
  bool poll = false;
};

struct Mark {
  size_t timer = 0;
};

struct Elapsed {
  size_t timer = 0;
  size_t from_event = 0;
  size_t to_event = 0;
};

struct Operation {
  using Action = std::variant<Launch, Copy, Set, Record, Wait, Sync, Mark, Elapsed>;
  Action action;
  int line = 0;
};
using Operations = std::vector<Operation>;

struct Method {
  std::string clock = "wall";
  Cache cache = Cache::warm;
  double precision = 0.01;
  int64_t min_samples = 30;
  double max_time_s = 1;
  std::optional<int64_t> samples;
  int64_t warmup = 1;
  double timeout_s = 60;
  bool trace = true;

  [[nodiscard]] bool gated() const { return clock == "gpu"; }
};

// It holds only the buffers, streams and events that its operations use.
struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Stream> streams;
  std::vector<Event> events;
  std::vector<std::string> timers;
  Operations setup, before_each, steps;
  Method method;
};

// As a real, since a grid that no device takes may be past 64 bits.
inline double volume(const Extents& extents) {
  return static_cast<double>(extents[0]) * static_cast<double>(extents[1]) * static_cast<double>(extents[2]);
}

// Nothing for what the host does by itself.
std::optional<size_t> stream_of(const Operation::Action& action);

// Launches, copies and sets: what a trace shows.
bool is_device_work(const Operation::Action& action);

// Whether the call returns only when the copy is (nearly) done.
bool holds_the_host(const Plan& plan, const Copy& copy);

// Whether the host gives up its core while it waits.
bool sleeps(const Plan& plan, const Sync& sync);

double device_bytes(const Plan& plan);
double host_bytes(const Plan& plan);

using PlanHash = std::array<uint64_t, 2>;

// Of everything but line numbers, so that two cases with the same steps are equal.
PlanHash hash_of(const Plan& plan);

}  // namespace runner
