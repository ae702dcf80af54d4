#include "runner/compile/agreement.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/compile/probe.hpp"

namespace runner {
namespace {

std::string without_numbers(const std::string& text) {
  std::string rest;
  bool in_name = false;
  for (const char c : text) {
    in_name = is_name_character(c) && (in_name || !is_digit(c));
    if (in_name || !is_digit(c)) rest += c;
  }
  return replace_all(replace_all(rest, "true", ""), "false", "");
}

}  // namespace

std::string refusing_predefined_macros(const CodeFile& file, const OwnHeaders& headers) {
  Words alike = macros_of(file);
  alike.insert(alike.end(), {"__CUDA_ARCH__", "__CUDACC__", "__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__",
                             "__cplusplus", "defined", "and", "or", "not"});
  std::string text;
  for (const std::string& name : headers.tested_macros) {
    if (!contains(alike, name)) text += fmt::format("#ifdef {}\n#error\n#endif\n", name);
  }
  return text;
}

// For arguments of mixed types, the deleted templates are a better match than NVRTC's own functions. NVRTC has exact
// matches for pow, so those are declared a second time to make the call ambiguous.
std::string refusing_mixed_arithmetic() {
  std::string text = R"(namespace runner_probe {
template <class... runner_T> struct Mixed { typedef int Type; };
template <class runner_T> struct Mixed<runner_T, runner_T> {};
template <class runner_T> struct Mixed<runner_T, runner_T, runner_T> {};
}
inline namespace runner_refused {
__device__ void pow(float, int);
__device__ void pow(double, int);
)";
  for (const char* name :
       {"atan2", "copysign", "fdim", "fma", "fmax", "fmin", "fmod", "hypot", "nextafter", "pow", "remainder"}) {
    text += fmt::format(
        "template <class... runner_T, typename runner_probe::Mixed<runner_T...>::Type = 0> __device__ void "
        "{}(runner_T...) = delete;\n",
        name);
  }
  return text + "}\n";
}

Recipe family_of(Recipe recipe) {
  for (auto& [name, value] : recipe.file.defines) value = without_numbers(value);
  std::ranges::transform(recipe.routines, recipe.routines.begin(), without_numbers);
  return recipe;
}

bool have_same_code(const Compiled& one, const Compiled& other) {
  const auto hash = [](const Routine& routine) { return routine.facts.hash; };
  return std::ranges::equal(one.routines, other.routines, {}, hash, hash);
}

}  // namespace runner
