// The user's code, loaded into this process. Everything here throws PointError.
#pragma once

#include <atomic>
#include <cfenv>
#include <deque>
#include <map>
#include <span>

#include "runner/code/statuses.hpp"
#include "runner/device/cuda/handles.hpp"
#include "runner/plan/plan.hpp"
#include "runner/support/library.hpp"

namespace runner::cuda {

// The cubins that stay loaded from point to point, by hash.
using ModuleCache = std::map<std::string, OwnedLibrary>;

// A host function, with the first error status that it has returned.
struct LoadedFunction {
  int64_t (*call)(void** arguments) = nullptr;
  femode_t* mode = nullptr;  // the point's rounding and flushing of denormals, which the runner's own code never sees
  const StatusType* status_type = nullptr;
  std::atomic<int64_t> error = 0;

  // A callback runs on another thread than the calls, so it doesn't change the point's mode.
  void run(void** arguments, bool is_callback);
};

// One plan's. What has variables is loaded anew, so that they don't keep what the last point left in them.
class Modules {
 public:
  Modules(const Plan& plan, ModuleCache& cache);
  Modules(const Modules&) = delete;
  Modules& operator=(const Modules&) = delete;
  ~Modules();

  // It is loaded, and so safe behind the gate, unless the plan measures its own first pass.
  [[nodiscard]] const void* kernel(const RoutineCall& invoked) const;
  [[nodiscard]] LoadedFunction& function(const RoutineCall& invoked);
  [[nodiscard]] void* variable(size_t module, const std::string& symbol) const;
  [[nodiscard]] std::vector<std::span<char>> writable_variables(size_t module) const;

  // Raises a kernel's attribute from its present value, until this plan is done.
  void raise(const void* kernel, cudaFuncAttribute attribute, int present, int wanted);

  // Throws if a function has thrown, or has had an error from CUDA or a library, since the last call.
  void check_functions();

 private:
  struct Loaded {
    cudaLibrary_t device_code = nullptr;
    std::optional<Library> object;
  };
  struct Raised {
    const void* kernel;
    cudaFuncAttribute attribute;
    int before;
  };

  Loaded load_shared_object(const Module& module);

  const Plan& plan_;
  bool lazy_;
  std::vector<OwnedLibrary> fresh_;
  std::vector<Loaded> loaded_;                          // as in Plan::modules
  std::vector<const void*> kernels_;                    // as in Plan::code
  std::deque<LoadedFunction> functions_;                // as in Plan::code, and then the built-in one
  std::map<std::string, const void*> unused_builtins_;  // for a plan that is lazy
  std::vector<Raised> raised_;
  femode_t mode_{};
};

}  // namespace runner::cuda
