// A plan is what one point of a sweep does, as plain data with every value resolved. The CUDA device executes it, the
// model schedules it, and the rules read it.
// A new field also goes into plan_wire.hpp, which won't compile until it does.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "kernels/fill_pattern.hpp"
#include "runner/code/code.hpp"
#include "runner/expression/element_type.hpp"
#include "runner/expression/expr.hpp"
#include "runner/plan/npy.hpp"
#include "runner/plan/vocabulary.hpp"

namespace runner {

// Identifies a step, or a declaration, within its experiment file: one more than the byte offset at which it starts.
// Every turn of a loop and every YAML alias of a step has the same id. Zero means no step.
using StepId = size_t;
inline StepId step_id_at(const Span& span) { return span.offset + 1; }

// Operations name buffers, streams, events and timers by their places in the plan's lists.
struct Address {
  size_t buffer = 0;
  int64_t offset_bytes = 0;
};

struct Buffer {
  std::string name;
  ElementType type = ElementType::bytes;
  int64_t bytes = 0;
  Memory memory = Memory::device;
  bool portable = false;
  bool reset = false;
  kernels::FillPattern fill;
  // If `each` or `file` is set, it replaces the pattern. The only name left in `each` is the element's index.
  Expr each;
  std::optional<ArrayFile> file;
  bool transient = false;  // `alloc` and `free` steps own it
  int line = 0;
  StepId id = 0;
  // For a vector type such as float4, `type` is that of a component. Fills and checks go by components, and the file's
  // counts, shapes and offsets by whole vectors.
  int64_t lanes = 1;
  std::vector<int64_t> shape;  // row-major; empty if it has only a count
  bool holds_addresses = false;
  std::vector<Address> addresses;  // that such a buffer is filled with, if any

  [[nodiscard]] int64_t count() const { return bytes / traits_of(type).size; }
  [[nodiscard]] int64_t element_bytes() const { return traits_of(type).size * lanes; }
  [[nodiscard]] bool starts_as_zeros() const { return is_zero(fill) && !each && !file && addresses.empty(); }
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

// A TMA descriptor of a whole buffer. `box` is in the order of the buffer's shape.
struct TensorMap {
  static constexpr int64_t bytes = 128;
  std::vector<int64_t> box;
  int64_t swizzle_bytes = 0;
};

// A value of any type as C lays it out. The addresses go in when they are known.
struct Packed {
  std::string bytes;
  std::vector<std::pair<int64_t, Address>> pointers;  // by their offsets
  std::string text;
  std::optional<TensorMap> tensor_map = std::nullopt;  // of its only pointer; then `bytes` is only room for it
};
struct StreamArgument {
  size_t stream = 0;
};

using Argument = std::variant<Address, int32_t, float, double, Packed, StreamArgument>;
using Extents = std::array<int64_t, 3>;

// What a variable of the user's is set to at the start of a point: a value, or the contents of a buffer.
struct Assignment {
  std::string symbol;
  std::variant<Packed, Address> value;
  int64_t bytes = 0;
};

// A cubin, a Python file, or a shared object with functions and with the kernels that share variables with them.
struct Module {
  std::string hash;  // of the binary
  std::shared_ptr<const std::string> binary;
  std::string compiler;
  bool on_host = false;
  bool has_state = false;
  std::vector<Assignment> assignments;
  Words writable_variables;  // the symbols of its `__device__` and `__managed__` variables
  std::vector<SharedLibrary> libraries;
  std::shared_ptr<const LineTable> lines;  // a worker doesn't get them
  bool is_python = false;
};

// A kernel or a function of the user's.
struct OwnCode {
  size_t module = 0;
  Routine routine;
  bool is_kernel = false;
};

// A kernel or a function with its arguments: what a launch and a call have in common.
struct RoutineCall {
  std::string name;
  std::optional<size_t> own;  // in Plan::code; nothing for a built-in
  std::vector<Argument> arguments;
  double bytes = 0;
  double flops = 0;
  std::optional<double> estimate_us;
};

struct Launch {
  RoutineCall kernel;
  Extents grid{1, 1, 1};
  Extents block{1, 1, 1};
  int64_t shared_bytes = 0;
  std::optional<Extents> cluster;
  bool cooperative = false;
  size_t stream = 0;
  std::optional<Extents> threads;  // if the file gave these, and not the grid
  bool programmatic = false;
  std::optional<int> carveout_percent;
};
// What a call of a Python function has besides its arguments. Those are buffers, streams, and values whose `text` is
// JSON.
struct PythonCall {
  Arrays arrays = Arrays::plain;
  Words keywords;  // of the last arguments
  std::vector<Address> returns;
};
// A `call` or a `callback`. A C++ call's stream is its first stream argument, or else the legacy stream if the function
// uses CUDA.
struct HostCall {
  RoutineCall function;
  bool is_callback = false;
  std::optional<size_t> stream;
  std::optional<PythonCall> python = std::nullopt;
};
// The shape of a strided copy. The width and the pitches are in bytes.
struct Rows {
  int64_t count = 0;
  int64_t width = 0;
  int64_t from_pitch = 0;
  int64_t to_pitch = 0;
};
// cudaMemcpyAsync or, if it is `blocking`, cudaMemcpy in the legacy stream.
struct Copy {
  Address from, to;
  int64_t bytes = 0;
  size_t stream = 0;
  bool blocking = false;
  std::optional<Rows> rows;
};
struct Prefetch {
  Address start;
  int64_t bytes = 0;
  bool to_device = true;
  size_t stream = 0;
};
// An `alloc` or a `free`. With a stream, it goes through the stream-ordered pool.
struct Allocation {
  size_t buffer = 0;
  bool frees = false;
  std::optional<size_t> stream;
  bool pooled = false;  // the memory comes from the pool, even if this `free` has no stream
};
struct GraphLaunch {
  size_t graph = 0;
  size_t stream = 0;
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

// It is read after the pass, so it is the last record of each event that counts.
struct Elapsed {
  size_t timer = 0;
  size_t from_event = 0;
  size_t to_event = 0;
};

// One step of the file, in one turn of the loops around it.
struct Operation {
  using Action =
      std::variant<Launch, HostCall, Copy, Set, Prefetch, Allocation, GraphLaunch, Record, Wait, Sync, Mark, Elapsed>;
  Action action;
  StepId id = 0;
  int line = 0;
  Span span;  // for errors
};
using Operations = std::vector<Operation>;

struct Graph {
  size_t capture_stream = 0;
  Operations operations;
};

// One entry of `verify`.
struct Check {
  // A buffer of another point. Before the check goes to a worker, a file with its contents takes its place.
  struct Elsewhere {
    uint64_t point = 0;
    std::string buffer;
    int64_t offset_bytes = 0;
  };

  size_t verification = 0;  // in the experiment's list
  Address actual;
  std::variant<Address, ArrayFile, Elsewhere> expected;
  std::string expected_name;
  double rtol = 0;
  double atol = 0;
  bool any_order = false;
  bool equal_nan = false;
  bool is_for_control = false;  // then there is no tolerance to suggest
};

// Settings that CUDA reads only when it starts, so changing one takes a new worker process.
struct ProcessSettings {
  std::map<std::string, std::string> environment;
  Words build;  // a program's build command; changing that takes a new build
  // The interpreter that the worker runs in, if any. Importing a file can change the whole process, so points with
  // other Python files get another.
  std::string python;
  std::set<std::string> python_files;

  auto operator<=>(const ProcessSettings&) const = default;
};

// A value that is read from a program's output.
struct Reading {
  std::string name, pattern;
  std::optional<double> unit_us;  // if it is a time
};

// A command that is measured in place of steps.
struct UserCommand {
  std::string folder;
  Words run;
  std::vector<Reading> readings;
  std::string nvtx_range;
};

constexpr int64_t most_samples = 1'000'000;

// How a point is measured: the keys under `measure`.
struct Method {
  std::string clock = "wall";
  Cache cache = Cache::warm;
  State state = State::automatic;
  double precision = 0.01;
  std::optional<int64_t> min_samples;  // empty leaves it to the stopping rule
  double max_time_s = 1;
  std::optional<int64_t> samples;
  int64_t samples_for_percentiles = 0;  // the passes that the file's percentiles need
  int64_t warmup = 1;
  double timeout_s = 60;
  bool trace = true;
  bool counts = false;  // whether counters are read
  Words counters;       // the metrics that are wanted besides the standard ones
  bool once = false;    // --once: one bare pass, for another tool to look at
  // In a search, sampling ends early if even the fastest sample takes longer than this.
  std::optional<double> hopeless_us;

  // A noisy point should end with a wide interval, not as a timeout.
  [[nodiscard]] double longest_sampling_s() const { return 0.8 * timeout_s; }
  [[nodiscard]] bool gated() const { return clock == "gpu"; }
  [[nodiscard]] bool has_one_pass() const { return warmup == 0 && samples == 1; }
};

// Everything needed to run one point. Unused buffers, streams and events are left out.
struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Stream> streams;
  std::vector<Event> events;
  std::vector<std::string> timers;  // one for each mark and elapsed time, so a name recurs for each turn of a loop
  std::vector<Module> modules;
  std::vector<OwnCode> code;
  std::vector<Graph> graphs;
  Operations setup, before_each, steps, before_verify;
  std::vector<Check> checks;
  std::optional<UserCommand> program;  // then it has no steps
  Method method;
  ProcessSettings process;
  Schedule schedule = Schedule::automatic;
  uint64_t pool_release_threshold = 0;
  // Why it can't be run: its variant of the user's code doesn't compile, or doesn't fit the arguments.
  std::string failure;
  bool unfit = false;  // the failure is only that this GPU can't run the code, so the point is skipped
};

// Every list of operations in the plan: setup, before_each, steps, before_verify, and those of the graphs.
std::vector<const Operations*> all_operations(const Plan& plan);

// How many samples of a clock one pass gives: one for each turn if it is an `elapsed` in a loop, and none if no step
// takes it.
size_t samples_per_pass(const Plan& plan, const std::string& clock);

// Each timed operation, with those of a graph after its launch.
template <class Visit>
void for_each_timed(const Plan& plan, const Visit& visit) {
  for (const Operation& operation : plan.steps) {
    visit(operation);
    const auto* launch = std::get_if<GraphLaunch>(&operation.action);
    for (size_t i = 0; launch != nullptr && i < plan.graphs[launch->graph].operations.size(); ++i) {
      visit(plan.graphs[launch->graph].operations[i]);
    }
  }
}

// A timed step or, if it launches a graph and `step_in_graph` is given, that step of the graph.
inline const Operation& operation_at(const Plan& plan, size_t step, std::optional<size_t> step_in_graph) {
  const Operation& outer = plan.steps[step];
  return step_in_graph ? plan.graphs[std::get<GraphLaunch>(outer.action).graph].operations[*step_in_graph] : outer;
}

// Whether one of the operations, or of their graphs', runs the user's code, or calls a function of the user's.
bool runs_own_code(const Plan& plan, const Operations& operations);
bool calls_own_function(const Plan& plan, const Operations& operations);

// Whether any step calls a Python function.
bool uses_python(const Plan& plan);

// The kernel or function that the operation runs. Null unless it is a launch or a call.
const RoutineCall* routine_call_of(const Operation::Action& action);
// Whether any argument points into a buffer. The built-ins `empty` and `spin` have no data, and so no work to divide.
bool has_data(const RoutineCall& call);
// Where in buffers an operation starts to read or write.
std::vector<Address> addresses_in(const Operation::Action& action);

constexpr bool is_page_locked(Memory memory) {
  return memory != Memory::device && memory != Memory::pageable && memory != Memory::managed;
}

// The number of threads in a block, or of blocks in a grid. It is a double, since an invalid grid may overflow 64 bits.
inline double volume(const Extents& extents) {
  return static_cast<double>(extents[0]) * static_cast<double>(extents[1]) * static_cast<double>(extents[2]);
}

// The smallest grid that has at least these threads.
Extents grid_for(const Extents& threads, const Extents& block);

// The stream that the operation runs in. Empty for host-only operations, such as a mark.
std::optional<size_t> stream_of(const Operation::Action& action);

// All the streams that the operation uses. A function can be given several.
std::vector<size_t> streams_of(const Operation::Action& action);

// Whether it is a launch, a copy or a set, which a trace shows as one operation.
bool is_device_work(const Operation::Action& action);

// Whether the copy goes between the device and the host, in either direction.
bool crosses_bus(const Plan& plan, const Copy& copy);

// Whether, in practice, the call returns only when the copy is done or nearly so. CUDA promises less than that.
bool blocks_host(const Plan& plan, const Copy& copy);

// For a copy between pageable memory and the device, the pageable buffer. The driver stages such a copy through pinned
// memory of its own.
std::optional<size_t> pageable_side(const Plan& plan, const Operation::Action& action);

// Whether the host gives up its core while it waits.
bool sleeps(const Plan& plan, const Sync& sync);

// The driver's hardware queues: CUDA_DEVICE_MAX_CONNECTIONS, from the plan or from this process.
constexpr const char* connections_variable = "CUDA_DEVICE_MAX_CONNECTIONS";
constexpr size_t most_connections = 32;
size_t connections_of(const Plan& plan);

// The memory that the buffers need on the device and on the host. Managed memory counts for both.
double device_bytes(const Plan& plan);
double host_bytes(const Plan& plan);

using PlanHash = std::array<uint64_t, 2>;

// Hashes all that affects what runs. Lines and step ids are left out, so that two cases with equal steps hash alike.
PlanHash hash_of(const Plan& plan);

}  // namespace runner
