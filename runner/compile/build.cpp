#include "runner/compile/build.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "runner/code/names.hpp"
#include "runner/compile/agreement.hpp"
#include "runner/compile/cubin.hpp"
#include "runner/compile/describe.hpp"
#include "runner/compile/linking.hpp"
#include "runner/compile/messages.hpp"
#include "runner/compile/prebuilt.hpp"
#include "runner/compile/probe.hpp"
#include "runner/compile/python.hpp"
#include "runner/compile/scan.hpp"
#include "runner/compile/target.hpp"
#include "runner/support/process.hpp"

namespace runner {
namespace {

using Standing = BuildResult::Standing;

bool mentions(const CompileError& error, const char* part) { return error.log.find(part) != std::string::npos; }

bool starts_in_our_source(const CompileError& error) { return first_lines(error.log).starts_with("<experiment>"); }

std::string first_line_of(const CompileError& error) { return split(first_lines(error.log), "\n").at(0); }

// Lists a file's kernels for an error message. Scanning the source finds templates and unused static kernels; the
// binary adds kernels that macros generate.
Words kernels_of(const CodeFile& file, const Built& built, const Toolchain& tools) {
  Words kernels = scan_source(file.inline_source.value_or("")).kernels;
  Compiled described;
  describe_inputs(built, tools, described);
  for (const auto& [path, text] : described.sources) {
    for (std::string& kernel : scan_source(text).kernels) {
      if (!contains(kernels, kernel)) kernels.push_back(std::move(kernel));
    }
  }
  for (const std::string& symbol : kernels_in(Elf(built.binary))) {
    const std::string name = source_name(symbol);
    if (bare_name(name) == name && !contains(kernels, name)) kernels.push_back(name);
  }
  return kernels;
}

// Explains an error in the generated source. If the user's file compiles alone, the experiment has misnamed something.
void throw_for_name(const Recipe& recipe, const Toolchain& tools, const CompileError& error) {
  if (tools.cuda.nvcc.empty() || !starts_in_our_source(error)) return;
  Built alone;
  build_with_nvcc({recipe.file, {}, {}}, "", tools, alone);
  const Words kernels = kernels_of(recipe.file, alone, tools);
  const std::string& name = recipe.routines[0];
  if (contains(kernels, name + "<...>") && !contains(kernels, name)) {
    throw CompileError(fmt::format("'{}' is a template; give its arguments under 'template'", name));
  }
  if (!contains(kernels, bare_name(name)) && !contains(kernels, bare_name(name) + "<...>")) {
    throw CompileError(no_such("kernel", name, recipe.file.path, kernels));
  }
  if (!recipe.variables.empty() && mentions(error, "dynamic initialization")) {
    throw CompileError("'symbols' can set __device__ and __constant__ variables, but not a __managed__ one");
  }
  Words overloads;
  for (const std::string& symbol : kernels_in(Elf(alone.binary))) {
    if (source_name(symbol) == name)
      overloads.push_back(fmt::format("\"{}({})\"", name, joined(parameter_types(symbol))));
  }
  if (overloads.size() > 1)
    throw CompileError(fmt::format("'{}' is overloaded; as its 'name', give one of {}", name, joined(overloads)));
  // Show only the first error. The later ones are about the generated source.
  throw CompileError("", first_line_of(error));
}

void throw_for_function_name(const Recipe& recipe, const CompileError& error) {
  if (!starts_in_our_source(error)) return;
  const std::string& name = recipe.routines[0];
  if (mentions(error, "overloaded") || mentions(error, "no instance of function template")) {
    throw CompileError(
        fmt::format("'{0}' is overloaded or a template; give its 'template', or a 'name' with its parameters: "
                    "\"{0}(float*, int)\"",
                    name));
  }
  throw CompileError(fmt::format("'{}' can't be called", name), first_line_of(error));
}

bool lacks_instructions(const CompileError& error) {
  return mentions(error, "not supported on .target") || mentions(error, "requires .target") ||
         mentions(error, "not supported for this GPU architecture");
}

// Explains a failure that -arch=sm_90a or the like would fix. Instructions such as wgmma exist only in such
// architecture-specific targets.
void throw_for_architecture(const Recipe& recipe, const Toolchain& tools, const CompileError& error) {
  const std::string specific = fmt::format("{}a", tools.compute_capability);
  if (!lacks_instructions(error) || is_prebuilt(recipe.file)) return;
  Recipe other = recipe;
  other.file.options = choose_target(recipe.file.options, tools.compute_capability).other_options;
  other.file.options.push_back("-arch=sm_" + specific);
  try {
    Built built;
    recipe.file.on_host ? build_shared_object(other, tools, built) : build_with_nvcc(other, "", tools, built);
  } catch (const CompileError&) {
    return;
  }
  throw CompileError(fmt::format("'{}' uses instructions that only sm_{} has; add -arch=sm_{} to its 'options'",
                                 recipe.routines[0], specific, specific),
                     error.log);
}

// Throws a clearer error if it can find the cause of a failed compile, and otherwise returns.
void explain(const Recipe& recipe, const Toolchain& tools, const CompileError& error) {
  if (error.log.empty()) return;
  if (const std::string cause = unfitness_in(error.log); !cause.empty()) throw UnfitCode(cause);
  for (const auto& [path, text] : OwnHeaders(recipe.file).text_of_path) refuse_utf16(path, text);
  if (mentions(error, "is not defined for option 'gpu-") || mentions(error, "Unsupported gpu architecture") ||
      mentions(error, "invalid value for --gpu-architecture")) {
    throw CompileError(
        "this toolkit doesn't know the architecture. Volta needs CUDA 12, and Blackwell 12.8 or later; name such a "
        "toolkit in CUDA_HOME",
        error.log);
  }
  throw_for_architecture(recipe, tools, error);
  if (lacks_instructions(error)) {
    throw UnfitCode(fmt::format("'{}' uses what sm_{} lacks: {}", recipe.routines[0], tools.compute_capability,
                                first_line_of(error)));
  }
  if (mentions(error, "argument to the unroll pragma")) {
    throw CompileError(
        fmt::format("'{}' doesn't compile. nvcc expands no macro in '#pragma unroll'; put its value into a "
                    "'constexpr int' first",
                    recipe.routines[0]),
        error.log);
  }
  if (recipe.file.on_host) return throw_for_function_name(recipe, error);
  if (recipe.file.compiler != Compiler::nvrtc) throw_for_name(recipe, tools, error);
}

void note_failure(const Recipe& recipe, const std::exception& error, Compiled& compiled) {
  compiled = {};
  compiled.error = error.what();
  if (compiled.error.empty()) compiled.error = fmt::format("'{}' doesn't compile", joined(recipe.routines, "' with '"));
  if (const auto* with_log = dynamic_cast<const CompileError*>(&error)) compiled.log = first_lines(with_log->log);
  compiled.unfit = dynamic_cast<const UnfitCode*>(&error) != nullptr;
}

// Calls `run` to fill in a Built, and turns that into a result. If `explains` is set, a failure may be compiled again
// to find its cause.
template <class Run>
BuildResult build_by(const Recipe& recipe, const Toolchain& tools, bool explains, const Run& run) {
  Built built;
  BuildResult result;
  Compiled& compiled = result.compiled;
  try {
    try {
      run(built);
      if (!recipe.file.on_host && Elf(built.binary).is_relocatable) link_device_code(recipe.file, tools, built);
    } catch (const CompileError& error) {
      if (explains || !unfitness_in(error.log).empty()) explain(recipe, tools, error);
      throw;
    }
    describe_inputs(built, tools, compiled);
    describe_routines(recipe, built, compiled);
  } catch (const std::exception& error) {
    note_failure(recipe, error, compiled);
    if (compiled.unfit) describe_inputs(built, tools, compiled);
  }
  if (const auto lost = redefinition_in(built.log, macros_of(recipe.file))) {
    note_failure(recipe,
                 CompileError(fmt::format("{0} defines {1} too, and its value would override the experiment's; put "
                                          "'#ifndef {1}' around that definition",
                                          lost->place.empty() ? "the file" : lost->place, lost->macro)),
                 compiled);
    compiled.lost_macro = lost->macro;
  }
  if (!compiled.error.empty() && !compiled.unfit) return result;
  compiled.warnings = warnings_in(built.log);
  if (built.inputs_complete) result.inputs = rival_paths(recipe.file, compiled.sources);
  if (result.inputs) result.inputs->merge(built.inputs);
  return result;
}

BuildResult by_nvcc(const Recipe& recipe, const Toolchain& tools, const std::string& preamble = "") {
  return build_by(recipe, tools, preamble.empty(),
                  [&](Built& built) { build_with_nvcc(recipe, preamble, tools, built); });
}

BuildResult by_nvrtc(const Recipe& recipe, const Toolchain& tools, const OwnHeaders& headers,
                     const std::string& preamble = "") {
  return build_by(recipe, tools, preamble.empty(),
                  [&](Built& built) { build_with_nvrtc(recipe, headers, preamble, tools, built); });
}

BuildResult by_either(const Recipe& recipe, const Toolchain& tools, Attempt attempt) {
  const auto is_set = [](const char* name) { return !environment_variable(name).empty(); };
  const OwnHeaders headers(recipe.file);
  if (attempt == Attempt::nvcc || tools.nvrtc.empty() || !headers.complete || options_name_headers(recipe.file) ||
      std::ranges::any_of(std::array{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}, is_set)) {
    return by_nvcc(recipe, tools);
  }
  const std::string refusal = refusing_predefined_macros(recipe.file, headers);
  BuildResult quick = by_nvrtc(recipe, tools, headers, refusal + refusing_mixed_arithmetic());
  if (!quick.compiled.error.empty() && !quick.compiled.unfit) return by_nvcc(recipe, tools);
  quick.standing = Standing::unconfirmed;
  if (attempt == Attempt::nvrtc) return quick;

  BuildResult exact = by_nvcc(recipe, tools, refusal);
  const bool both_unfit = quick.compiled.unfit && exact.compiled.unfit;
  if (both_unfit) return exact;
  if (exact.compiled.error.empty() && have_same_code(quick.compiled, exact.compiled)) {
    quick.standing = Standing::agreed;
    return quick;
  }
  if (!exact.compiled.error.empty() && !refusal.empty()) exact = by_nvcc(recipe, tools);
  exact.standing = Standing::disagreed;
  return exact;
}

BuildResult build_kernels(const Recipe& recipe, const Toolchain& tools, Attempt attempt) {
  const CodeFile& file = recipe.file;
  if (is_prebuilt(file))
    return build_by(recipe, tools, true, [&](Built& built) { load_prebuilt(recipe, tools, built); });
  if (file.compiler == Compiler::nvcc) return by_nvcc(recipe, tools);
  if (file.compiler == Compiler::nvrtc) return by_nvrtc(recipe, tools, OwnHeaders(file));
  const bool names_host_compiler = std::ranges::any_of(file.options, [](const std::string& option) {
    return option.starts_with("-ccbin") || option.starts_with("--compiler-bindir");
  });
  if (tools.nvrtc.empty() || (!tools.cuda.nvcc.empty() && (tools.cuda.has_host_compiler || names_host_compiler)))
    return by_either(recipe, tools, attempt);
  BuildResult result = by_nvrtc(recipe, tools, OwnHeaders(file));
  const std::string missing = tools.cuda.nvcc.empty() ? "nvcc" : "gcc, which nvcc needs,";
  if (!result.compiled.log.empty()) result.compiled.error += fmt::format(" with NVRTC, and {} wasn't found", missing);
  result.compiled.warnings.push_back(
      fmt::format("{} wasn't found, so NVRTC compiled this, and its code may differ from nvcc's", missing));
  return result;
}

BuildResult build_functions(const Recipe& recipe, const Toolchain& tools) {
  if (recipe.file.form() == CodeForm::python) return {describe_python(recipe), Standing::final, std::nullopt};
  const auto build_from = [&](const Recipe& source) {
    return build_by(source, tools, true, [&](Built& built) { build_shared_object(source, tools, built); });
  };
  if (recipe.file.form() != CodeForm::shared_library) return build_from(recipe);
  const Imports imports = imports_of(recipe);
  BuildResult result = build_from(imports.recipe);
  imports.rename(result.compiled);
  return result;
}

}  // namespace

BuildResult build(const Recipe& recipe, const Toolchain& tools, Attempt attempt) {
  // Don't pass -w to the compiler, since its warnings reveal a macro that the file redefines. Drop them afterwards.
  Recipe with_warnings = recipe;
  const bool quiet = std::erase_if(with_warnings.file.options, [](const std::string& option) {
                       return option == "-w" || option == "--disable-warnings";
                     }) > 0;
  BuildResult result;
  try {
    if (recipe.file.path.ends_with(".a") || recipe.file.path.ends_with(".o"))
      throw CompileError(recipe.file.path + " can't be loaded; give its source, or link it into a shared library");
    with_warnings = ready_for_linking(std::move(with_warnings));
    result = recipe.file.on_host ? build_functions(with_warnings, tools) : build_kernels(with_warnings, tools, attempt);
  } catch (const std::exception& error) {
    note_failure(recipe, error, result.compiled);
  }
  if (quiet) result.compiled.warnings.clear();
  return result;
}

}  // namespace runner
