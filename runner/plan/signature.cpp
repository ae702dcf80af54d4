#include "runner/plan/signature.hpp"

#include <fmt/format.h>

namespace runner {

std::string Signature::text() const {
  Words parts;
  for (const KernelParameter& parameter : parameters) {
    const bool pointer = parameter.extent != KernelParameter::Extent::none;
    parts.push_back(fmt::format("{}{} {}", traits_of(parameter.type).name, pointer ? "*" : "", parameter.name));
  }
  return fmt::format("{}({})", name, joined(parts));
}

const std::vector<Signature>& builtin_signatures() {
  using enum ElementType;
  constexpr auto n = KernelParameter::Extent::n;
  constexpr auto block = KernelParameter::Extent::block;
  static const std::vector<Signature> signatures{
      {"empty", {}},
      {"spin", {{"seconds", f64}}},
      {"trig", {{"out", f32, block}, {"rounds", i32}}},
      {"chase", {{"next", u32, n}, {"out", u32, n}, {"n", i32}, {"hops", i32}}},
      {"scale", {{"in", f32, n}, {"out", f32, n}, {"n", i32}, {"factor", f32}}},
      {"iterate", {{"in", f32, n}, {"out", f32, n}, {"n", i32}, {"rounds", i32}}},
      {"add", {{"a", i32, n}, {"b", i32, n}, {"c", i32, n}, {"n", i32}, {"rounds", i32}}},
  };
  return signatures;
}

Words builtin_kernel_names() {
  Words names;
  for (const Signature& signature : builtin_signatures()) names.push_back(signature.name);
  return names;
}

}  // namespace runner
