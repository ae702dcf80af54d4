// A plan's operations as CUDA calls with every handle and argument in place, so that nothing is looked up or
// allocated between two timed calls.
#pragma once

#include <array>
#include <memory>
#include <variant>
#include <vector>

#include "runner/device/cuda/handles.hpp"
#include "runner/device/cuda/modules.hpp"
#include "runner/plan/plan.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner::cuda {

class Calls;
struct AllocCall;

// What a plan's indices stand for.
struct Handles {
  Handles(const Plan& plan, std::vector<void*> memory, ModuleCache& cache);

  // A graph that is captured, with the calls that its callbacks point into.
  struct Captured {
    std::unique_ptr<Calls> calls;
    OwnedGraph graph;
  };
  // A buffer that steps allocate and free.
  struct Transient {
    OwnedMemory memory{nullptr, nullptr};
    AllocCall* latest = nullptr;  // while calls are being resolved
  };

  std::vector<void*> buffers;
  std::vector<Transient> transients;  // as `buffers`
  std::vector<cudaStream_t> streams;
  std::vector<OwnedEvent> events;
  std::vector<OwnedStream> created_streams;
  Modules modules;
  std::vector<Captured> graphs;
};

// What a `mark` needs during a pass.
struct Marks {
  const Stopwatch& since_first_step;
  std::vector<double>& timers_us;
};

struct ArgumentBlock {
  struct alignas(16) Slot {
    std::array<char, 16> bytes;
  };
  std::vector<Slot> values;
  std::vector<void*> pointers;  // into `values`, one for each argument
};
struct LaunchCall {
  const void* kernel;
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
  ArgumentBlock arguments;
  std::vector<cudaLaunchAttribute> attributes;
};
struct FunctionCall {
  LoadedFunction* function;
  ArgumentBlock arguments;
  cudaStream_t callback_in;  // null for a plain call
};
struct CopyCall {
  void* to;
  void* from;
  size_t bytes;
  cudaMemcpyKind kind;
  cudaStream_t stream;
  bool blocking;
  std::optional<Rows> rows;
};
struct PrefetchCall {
  void* start;
  size_t bytes;
  bool to_device;
  int device;
  cudaStream_t stream;
};
// When the address is another than last time, it is written into the calls that use it.
struct AllocCall {
  struct Use {
    void* slot;
    int64_t offset_bytes;
    bool by_kernel;
  };
  const Buffer* buffer;
  OwnedMemory* memory;
  cudaStream_t stream;  // null without the pool
  std::vector<Use> uses;
  void* last_address;
};
struct FreeCall {
  OwnedMemory* memory;
  cudaStream_t stream;  // null without the pool
};
struct GraphCall {
  cudaGraphExec_t graph;
  cudaStream_t stream;
};
struct SetCall {
  void* target;
  int byte;
  size_t bytes;
  cudaStream_t stream;
};
struct RecordCall {
  cudaEvent_t event;
  cudaStream_t stream;
};
struct WaitCall {
  cudaEvent_t event;
  cudaStream_t stream;
};
struct SyncCall {
  Sync::Target target;
  cudaStream_t stream;
  cudaEvent_t event;
  bool poll;
};

using Call = std::variant<LaunchCall, FunctionCall, CopyCall, SetCall, PrefetchCall, AllocCall, FreeCall, GraphCall,
                          RecordCall, WaitCall, SyncCall, Mark, Elapsed>;

// One call for each operation. An `elapsed` does nothing until the sample is over.
class Calls {
 public:
  // Captures the graphs among them, if that hasn't been done.
  Calls(const Plan& plan, const Operations& operations, Handles& handles);
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;
  ~Calls() = default;

  [[nodiscard]] size_t size() const { return calls_.size(); }
  void issue(size_t index, const Marks& marks);
  void issue_all(const Marks& marks);

 private:
  std::vector<Call> calls_;
};

// Makes the calls in `stream`'s capture, and instantiates the graph.
OwnedGraph capture(Calls& calls, cudaStream_t stream, Modules& modules);

// Gives the user's variables the values under `symbols`. The buffers must be filled.
void assign_variables(const Plan& plan, const Handles& handles);

}  // namespace runner::cuda
