#include "runner/plan/builtins.hpp"

#include <algorithm>

namespace runner {
namespace {

std::vector<Signature> builtin_signatures(bool on_host) {
  using enum ElementType;
  const auto array = [](const char* name, ElementType type, bool read_only,
                        FormalParameter::Extent extent = FormalParameter::Extent::n) {
    FormalParameter formal = pointer_formal(type, read_only, name);
    formal.extent = extent;
    return formal;
  };
  const FormalParameter n = number_formal(i32, "n");
  const FormalParameter rounds = number_formal(i32, "rounds");
  const std::vector<FormalParameter> add{array("a", i32, true), array("b", i32, true), array("c", i32, false), n,
                                         rounds};
  if (on_host) return {{"add_cpu", add}};
  return {
      {"empty", {}},
      {"spin", {number_formal(f64, "seconds")}},
      {"trig", {array("out", f32, false, FormalParameter::Extent::block), rounds}},
      {"chase", {array("next", u32, true), array("out", u32, false), n, number_formal(i32, "hops")}},
      {"scale", {array("in", f32, true), array("out", f32, false), n, number_formal(f32, "factor")}},
      {"iterate", {array("in", f32, true), array("out", f32, false), n, rounds}},
      {"add", add},
  };
}

const std::vector<Signature>& builtins(bool on_host) {
  static const std::vector<Signature> kernels = builtin_signatures(false);
  static const std::vector<Signature> functions = builtin_signatures(true);
  return on_host ? functions : kernels;
}

}  // namespace

const Signature* find_builtin(std::string_view name, bool on_host) {
  const auto found = std::ranges::find(builtins(on_host), name, &Signature::name);
  return found != builtins(on_host).end() ? &*found : nullptr;
}

Words builtin_names(bool on_host) {
  Words names;
  for (const Signature& signature : builtins(on_host)) names.push_back(signature.name);
  return names;
}

}  // namespace runner
