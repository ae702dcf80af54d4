// A plan's operations as CUDA calls with every handle and argument in place, so that nothing is looked up or
// allocated between two timed calls.
#pragma once

#include <variant>
#include <vector>

#include "runner/device/cuda/handles.hpp"
#include "runner/plan/plan.hpp"
#include "runner/support/stopwatch.hpp"

namespace runner::cuda {

// What a plan's indices stand for.
struct Handles {
  Handles(const Plan& plan, std::vector<void*> memory);

  std::vector<void*> buffers;
  std::vector<cudaStream_t> streams;
  std::vector<OwnedEvent> events;
  std::vector<OwnedStream> created_streams;
};

// What a `mark` needs during a pass.
struct Marks {
  const Stopwatch& since_first_step;
  std::vector<double>& timers_us;
};

struct LaunchCall {
  const void* kernel;
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
  std::vector<uint64_t> values;  // a slot for each argument
  std::vector<void*> arguments;  // pointers into `values`, which a move keeps valid
};
struct CopyCall {
  void* to;
  const void* from;
  size_t bytes;
  cudaMemcpyKind kind;
  cudaStream_t stream;
  bool blocking;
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

// One call for each operation. An `elapsed` does nothing until the sample is over.
class Calls {
 public:
  Calls(const Plan& plan, const Operations& operations, const Handles& handles);
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;
  ~Calls() = default;

  [[nodiscard]] size_t size() const { return calls_.size(); }
  void issue(size_t index, const Marks& marks);
  void issue_all(const Marks& marks);

 private:
  using Call = std::variant<LaunchCall, CopyCall, SetCall, RecordCall, WaitCall, SyncCall, Mark, Elapsed>;
  std::vector<Call> calls_;
};

}  // namespace runner::cuda
