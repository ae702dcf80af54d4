#pragma once

#include <algorithm>

#include "runner/device/cuda/discovery.hpp"
#include "runner/device/cuda/execution.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {

inline cuda::WorkerResources& resources() {
  static auto* const shared = new cuda::WorkerResources(list_gpus().at(0));
  return *shared;
}

// An experiment's first point, run in this process, with its buffers to look at.
class Ran {
 public:
  explicit Ran(const std::string& text, int passes = 1) : plan_(plan_of(text)), execution_(plan_, resources()) {
    if (passes > 0) execution_.run_for_outputs();
    for (int pass = 1; pass < passes; ++pass) execution_.sample();
  }

  [[nodiscard]] size_t index(const std::string& name) const {
    return static_cast<size_t>(std::ranges::find(plan_.buffers, name, &Buffer::name) - plan_.buffers.begin());
  }
  [[nodiscard]] void* pointer(const std::string& name) const { return execution_.buffer(index(name)); }
  [[nodiscard]] const kernels::FillPattern& fill(const std::string& name) const {
    return plan_.buffers.at(index(name)).fill;
  }

  template <class T>
  [[nodiscard]] std::vector<T> read(const std::string& name) const {
    const auto bytes = static_cast<size_t>(plan_.buffers.at(index(name)).bytes);
    std::vector<T> values(bytes / sizeof(T));
    cuda::check(cudaMemcpy(values.data(), pointer(name), bytes, cudaMemcpyDefault), "cudaMemcpy");
    return values;
  }

 private:
  Plan plan_;
  cuda::Execution execution_;
};

}  // namespace runner::test
