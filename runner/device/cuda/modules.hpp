// The user's code, loaded into this process. Everything here throws PointError.
#pragma once

#include <map>
#include <memory>

#include "runner/device/cuda/handles.hpp"
#include "runner/plan/plan.hpp"
#include "runner/support/library.hpp"

namespace runner::cuda {

using HostFunction = void(void** arguments);

// What stays loaded from point to point, by hash. A shared object stays for good, with its static variables.
struct ModuleCache {
  std::map<std::string, OwnedLibrary> cubins;
  std::map<std::string, Library> shared_objects;
};

// One plan's. A cubin that has variables is loaded anew, so that they don't keep what the last point left in them.
class Modules {
 public:
  Modules(const Plan& plan, ModuleCache& cache);

  // Loaded, and so safe behind the gate.
  [[nodiscard]] const void* kernel(const Invoked& invoked) const;
  [[nodiscard]] HostFunction* function(const Invoked& invoked) const;
  [[nodiscard]] void* variable(size_t module, const std::string& symbol) const;

  // Throws if a function has thrown, or has had an error from CUDA, since the last call.
  void check_functions() const;

 private:
  std::vector<OwnedLibrary> fresh_;
  std::vector<cudaLibrary_t> cubins_;  // as in Plan::modules
  std::vector<void*> entries_;         // as in Plan::code
  std::vector<std::pair<std::string, const char* (*)()>> problems_;
};

}  // namespace runner::cuda
