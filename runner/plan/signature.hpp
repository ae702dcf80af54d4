#pragma once

#include <string>
#include <vector>

#include "runner/expression/element_type.hpp"

namespace runner {

struct KernelParameter {
  // How many elements a pointer must have behind it.
  enum class Extent : uint8_t {
    none,  // not a pointer
    n,     // the argument `n`, or the grid's threads along x if those are fewer
    block  // the block's threads along x
  };
  std::string name;
  ElementType type;
  Extent extent = Extent::none;
};

struct Signature {
  std::string name;
  std::vector<KernelParameter> parameters;

  // "scale(f32* in, f32* out, i32 n, f32 factor)"
  [[nodiscard]] std::string text() const;
};

const std::vector<Signature>& builtin_signatures();
Words builtin_kernel_names();

}  // namespace runner
