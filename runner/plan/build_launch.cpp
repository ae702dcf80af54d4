#include <algorithm>

#include <fmt/format.h>

#include "runner/plan/resources.hpp"
#include "runner/plan/signature.hpp"

namespace runner {
namespace {

using Extent = KernelParameter::Extent;

Extents extents_of(const Expr& expr, std::string_view key, PointScope& scope) {
  const Shape shape = require_shape(scope.value(expr), expr.span);
  if (std::ranges::min(shape.extents) < 1) {
    throw InputError(expr.span, fmt::format("'{}' must be at least 1, but is {}", key, to_text(shape)));
  }
  return shape.extents;
}

const Signature& signature_of(const Expr& expr, PointScope& scope) {
  const std::string name = require_word(scope.value(expr), expr.span);
  const auto found = std::ranges::find(builtin_signatures(), name, &Signature::name);
  if (found != builtin_signatures().end()) return *found;
  throw InputError(expr.span,
                   fmt::format("no kernel named '{}'{}", name, suggestion_or_choices(name, builtin_kernel_names())));
}

class ArgumentBuilder {
 public:
  ArgumentBuilder(const Signature& signature, const LaunchStep& step, Resources& resources)
      : signature_(signature), step_(step), resources_(resources) {}

  std::vector<Argument> build() {
    const size_t wanted = signature_.parameters.size();
    const size_t given = step_.arguments.size();
    if (given != wanted) {
      const std::string which = given < wanted ? fmt::format("'{}' is missing", signature_.parameters[given].name)
                                               : fmt::format("argument {} is one too many", wanted + 1);
      throw InputError(step_.arguments_span,
                       fmt::format("{} takes {}, not {}: {}", signature_.text(),
                                   counted(static_cast<int64_t>(wanted), "argument"), given, which));
    }
    std::vector<Argument> arguments;
    arguments.reserve(wanted);
    for (size_t i = 0; i < wanted; ++i) {
      const Value value = resources_.scope().value(step_.arguments[i]);
      if (is_unknown(value)) throw AlreadyReported();
      arguments.push_back(signature_.parameters[i].extent == Extent::none ? scalar(i, value) : pointer(i, value));
    }
    return arguments;
  }

  // A small overrun seldom crashes. It would quietly time something else, so it is refused here.
  void check_extents(const Launch& launch) const {
    const auto& parameters = signature_.parameters;
    const auto n = std::ranges::find(parameters, "n", &KernelParameter::name);
    auto touched = static_cast<double>(launch.block[0]);
    if (n != parameters.end()) {
      const int32_t count = std::get<int32_t>(launch.arguments[static_cast<size_t>(n - parameters.begin())]);
      touched = std::min<double>(count, touched * static_cast<double>(launch.grid[0]));
    }
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].extent == Extent::none) continue;
      const auto& address = std::get<Address>(launch.arguments[i]);
      const int64_t available = resources_.bytes_behind(address) / traits_of(parameters[i].type).size;
      if (touched <= static_cast<double>(available)) continue;
      refuse(i, fmt::format("runs past the end of '{}': the kernel touches {:.0f} elements, and there are {}",
                            resources_.buffer(address).name, touched, available));
    }
  }

 private:
  [[noreturn]] void refuse(size_t i, const std::string& problem) const {
    throw InputError(step_.arguments[i].span, fmt::format("argument {} ('{}') of {} {}", i + 1,
                                                          signature_.parameters[i].name, signature_.text(), problem));
  }

  [[nodiscard]] Argument scalar(size_t i, const Value& value) const {
    const ElementType type = signature_.parameters[i].type;
    const ElementTraits& traits = traits_of(type);
    const auto number = real_of(value);
    if (!number) refuse(i, fmt::format("must be a number, but is {}", describe(value)));
    if (*number < traits.lowest || *number > traits.highest) {
      refuse(i, fmt::format("is {}, which doesn't fit in {}", to_text(value), traits.name));
    }
    if (type == ElementType::f64) return *number;
    if (type == ElementType::f32) return static_cast<float>(*number);
    const auto whole = whole_of(value);
    if (!whole) refuse(i, fmt::format("is {}, which isn't whole; divide with // or ceil_div(a, b) to round", *number));
    return static_cast<int32_t>(*whole);
  }

  Argument pointer(size_t i, const Value& value) {
    if (!std::holds_alternative<std::string>(value) && !std::holds_alternative<Reference>(value)) {
      refuse(i, fmt::format("must be a buffer, but is {}", describe(value)));
    }
    const Address address = resources_.address(step_.arguments[i]);
    const Buffer& buffer = resources_.buffer(address);
    const ElementType type = signature_.parameters[i].type;
    if (buffer.type != type && buffer.type != ElementType::bytes) {
      refuse(i, fmt::format("must hold {}, but '{}' holds {}", traits_of(type).name, buffer.name,
                            traits_of(buffer.type).name));
    }
    if (address.offset_bytes % traits_of(type).size != 0) {
      refuse(i, fmt::format("is misaligned: {} bytes into '{}'", address.offset_bytes, buffer.name));
    }
    if (buffer.memory == Memory::pageable) {
      refuse(i, fmt::format("is '{}', in pageable memory, which a kernel can't reach", buffer.name));
    }
    return address;
  }

  const Signature& signature_;
  const LaunchStep& step_;
  Resources& resources_;
};

}  // namespace

Launch build_launch(const LaunchStep& step, Resources& resources) {
  PointScope& scope = resources.scope();
  const Signature& signature = signature_of(step.kernel, scope);
  Launch launch;
  launch.kernel = signature.name;
  launch.block = extents_of(step.block, "block", scope);
  launch.grid = step.grid ? extents_of(step.grid, "grid", scope) : extents_of(step.threads, "threads", scope);
  for (size_t i = 0; step.threads && i < launch.grid.size(); ++i) {
    launch.grid.at(i) = (launch.grid.at(i) - 1) / launch.block.at(i) + 1;
  }
  ArgumentBuilder arguments(signature, step, resources);
  launch.arguments = arguments.build();
  arguments.check_extents(launch);
  launch.stream = resources.stream(step.stream);
  if (step.shared) launch.shared_bytes = scope.whole(step.shared, "shared", 0);
  if (step.bytes) launch.bytes = scope.number(step.bytes, "bytes");
  if (step.flops) launch.flops = scope.number(step.flops, "flops");
  if (step.estimate) launch.estimate_us = scope.number(step.estimate, "estimate") * 1e6;
  return launch;
}

}  // namespace runner
