#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "runner/expression/value.hpp"

namespace runner {

struct Function {
  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
  // No argument is Unknown.
  Value (*apply)(const std::vector<Value>& arguments, Span span);
};

std::span<const Function> functions();

}  // namespace runner
