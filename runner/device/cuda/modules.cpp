#include "runner/device/cuda/modules.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <sys/mman.h>

#include "kernels/kernels.hpp"
#include "runner/compile/probe.hpp"
#include "runner/device/device.hpp"
#include "runner/support/files.hpp"

namespace runner::cuda {
namespace {

constexpr size_t most_cached_cubins = 1024;

OwnedLibrary load_cubin(const Module& module) {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, module.binary->data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "cudaLibraryLoadData");
  return OwnedLibrary(library);
}

// From memory, so that no folder has to allow execution. The descriptor stays open, since the loader would take
// another object with its number for this one.
const Library& load_shared_object(const Module& module, ModuleCache& cache) {
  if (const auto known = cache.shared_objects.find(module.hash); known != cache.shared_objects.end())
    return known->second;
  try {
    const std::string path = fmt::format("/proc/self/fd/{}", memfd_create("functions", MFD_CLOEXEC));
    write_file(path, *module.binary);
    return cache.shared_objects.emplace(module.hash, Library(path)).first->second;
  } catch (const std::runtime_error& error) {
    throw PointError(Status::failed, fmt::format("the functions can't be loaded: {}", error.what()));
  }
}

}  // namespace

Modules::Modules(const Plan& plan, ModuleCache& cache) : cubins_(plan.modules.size()) {
  if (cache.cubins.size() > most_cached_cubins) cache.cubins.clear();
  for (size_t i = 0; i < plan.modules.size(); ++i) {
    const Module& module = plan.modules[i];
    if (module.on_host) continue;
    OwnedLibrary& owner = module.has_state ? fresh_.emplace_back() : cache.cubins[module.hash];
    if (!owner) owner = load_cubin(module);
    cubins_[i] = owner.get();
  }
  for (const auto& [module, routine] : plan.code) {
    if (plan.modules[module].on_host) {
      const Library& library = load_shared_object(plan.modules[module], cache);
      entries_.push_back(library.function<void>(routine.symbol.c_str()));
      auto* const ask = library.function<const char*()>(problem_symbol);
      const auto known = std::ranges::find_if(problems_, [&](const auto& problem) { return problem.second == ask; });
      if (known != problems_.end()) known->first += "' or '" + routine.signature.name;
      if (known == problems_.end()) problems_.emplace_back(routine.signature.name, ask);
      // What an earlier point left unread isn't this one's.
      ask();
    } else {
      cudaKernel_t kernel = nullptr;
      check(cudaLibraryGetKernel(&kernel, cubins_[module], routine.symbol.c_str()), "cudaLibraryGetKernel");
      entries_.push_back(kernel);
    }
  }
}

const void* Modules::kernel(const Invoked& invoked) const {
  const void* kernel = invoked.own ? entries_[*invoked.own] : kernels::builtin(invoked.name);
  load_kernel(kernel);
  return kernel;
}

HostFunction* Modules::function(const Invoked& invoked) const {
  return invoked.own ? reinterpret_cast<HostFunction*>(entries_[*invoked.own]) : kernels::add_cpu;
}

void* Modules::variable(size_t module, const std::string& symbol) const {
  void* address = nullptr;
  check(cudaLibraryGetGlobal(&address, nullptr, cubins_[module], symbol.c_str()), "cudaLibraryGetGlobal");
  return address;
}

void Modules::check_functions() const {
  for (const auto& [names, ask] : problems_) {
    if (const char* problem = ask()) throw PointError(Status::failed, fmt::format("in '{}', {}", names, problem));
  }
}

}  // namespace runner::cuda
