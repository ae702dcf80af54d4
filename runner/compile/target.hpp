// Picks, among the architectures that nvcc's options name, the one whose code this GPU would run.
#pragma once

#include "runner/code/code.hpp"

namespace runner {

// Architectures are written as after `sm_`: "90" or "90a".
struct Target {
  std::string ptx;           // what the source is compiled for, which sets __CUDA_ARCH__
  std::string machine_code;  // what that PTX is assembled for; the GPU's own where the driver would do that
  Words other_options;       // all but those that name architectures

  // These and the two architectures, for nvcc.
  [[nodiscard]] Words options() const;
};

// With no architecture among the options, it is the GPU's. Throws UnfitCode if none of them gives code for the GPU.
Target choose_target(const Words& options, int64_t compute_capability);

// Whether a GPU runs machine code for this architecture.
bool runs_machine_code(const std::string& architecture, int64_t compute_capability);

}  // namespace runner
