// Chooses the architecture to compile for. The user's nvcc options may name several; only the one whose code this GPU
// would run is compiled.
#pragma once

#include "runner/code/code.hpp"

namespace runner {

// The chosen architecture. Its names are written without the prefix `sm_`: "90" or "90a".
struct Target {
  std::string ptx;           // what the source is compiled for, which sets __CUDA_ARCH__
  std::string machine_code;  // what the PTX is assembled for; the GPU's own if the driver would compile the PTX
  Words other_options;       // the user's options, without those that name architectures

  // The options for nvcc: `other_options`, followed by the two architectures.
  [[nodiscard]] Words options() const;
};

// Chooses as the driver would among the architectures in `options`, or takes the GPU's own if they name none. Throws
// UnfitCode if the GPU can run none of them.
Target choose_target(const Words& options, int64_t compute_capability);

// Whether a GPU runs machine code for this architecture.
bool runs_machine_code(const std::string& architecture, int64_t compute_capability);

}  // namespace runner
