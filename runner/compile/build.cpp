#include "runner/compile/build.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "runner/compile/cubin.hpp"
#include "runner/compile/names.hpp"
#include "runner/compile/prebuilt.hpp"
#include "runner/compile/probe.hpp"
#include "runner/compile/ptx.hpp"
#include "runner/compile/scan.hpp"
#include "runner/support/files.hpp"
#include "runner/support/hash.hpp"

namespace runner {
namespace {

bool is_in_toolkit(const std::string& path, const Toolchain& tools) {
  return !tools.root.empty() && path.starts_with(tools.root + "/");
}

std::map<std::string, std::string> own_sources(const std::set<std::string>& inputs, const Toolchain& tools) {
  std::map<std::string, std::string> sources;
  for (const std::string& path : inputs) {
    if (path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") || is_in_toolkit(path, tools)) continue;
    if (auto text = read_file(path); text && text->find('\0') == std::string::npos) sources[path] = std::move(*text);
  }
  return sources;
}

// The text has the templates and the unused static kernels; the binary has those that macros make.
Words kernels_of(const CodeFile& file, const Built& built, const Toolchain& tools) {
  Words kernels = scan_source(file.inline_source.value_or("")).kernels;
  for (const auto& [path, text] : own_sources(built.inputs, tools)) {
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

// If the file compiles alone, the mistake is in what the experiment names.
void throw_for_name(const Recipe& recipe, const Toolchain& tools, const CompileError& error) {
  if (tools.nvcc.empty() || error.log.find("<experiment>") == std::string::npos) return;
  const Built alone = build_with_nvcc({recipe.file, {}, {}}, tools);
  const Words kernels = kernels_of(recipe.file, alone, tools);
  const std::string& name = recipe.routines[0];
  if (contains(kernels, name + "<...>") && !contains(kernels, name)) {
    throw CompileError(fmt::format("'{}' is a template; give its arguments under 'template'", name));
  }
  if (!contains(kernels, bare_name(name)) && !contains(kernels, bare_name(name) + "<...>")) {
    throw CompileError(no_such("kernel", name, recipe.file.path, kernels));
  }
  if (!recipe.variables.empty() && error.log.find("dynamic initialization") != std::string::npos) {
    throw CompileError("'symbols' can set __device__ and __constant__ variables, but not a __managed__ one");
  }
  Words overloads;
  for (const std::string& symbol : kernels_in(Elf(alone.binary))) {
    if (source_name(symbol) == name)
      overloads.push_back(fmt::format("\"{}({})\"", name, joined(parameter_types(symbol))));
  }
  if (overloads.size() > 1)
    throw CompileError(fmt::format("'{}' is overloaded; as its 'name', give one of {}", name, joined(overloads)));
  // The later errors are only about our own source.
  if (error.log.starts_with("<experiment>")) throw CompileError("", error.log.substr(0, error.log.find('\n')));
}

Built build_kernels(const Recipe& recipe, const Toolchain& tools, bool may_use_nvrtc) {
  if (is_prebuilt(recipe.file)) return load_prebuilt(recipe, tools);
  if (may_use_nvrtc) {
    if (auto built = build_with_nvrtc(recipe, tools)) return std::move(*built);
  }
  try {
    return build_with_nvcc(recipe, tools);
  } catch (const CompileError& error) {
    throw_for_name(recipe, tools, error);
    throw;
  }
}

Built build_functions(const Recipe& recipe, const Toolchain& tools) {
  try {
    return build_shared_object(recipe, tools);
  } catch (const CompileError& error) {
    const auto says = [&](const char* part) { return error.log.find(part) != std::string::npos; };
    const std::string& name = recipe.routines[0];
    // Otherwise the first error is in the file itself.
    if (!error.log.starts_with("<experiment>")) throw;
    if (says("overloaded") || says("no instance of function template")) {
      throw CompileError(
          fmt::format("'{0}' is overloaded or a template; give its 'template', or a 'name' with its parameters: "
                      "\"{0}(float*, int)\"",
                      name));
    }
    throw CompileError(fmt::format("'{}' can't be called", name), error.log.substr(0, error.log.find('\n')));
  }
}

void describe_kernels(const Recipe& recipe, const Built& built, Compiled& compiled) {
  const Elf cubin(built.binary);
  const bool probed = !is_prebuilt(recipe.file);
  for (size_t i = 0; i < recipe.routines.size(); ++i) {
    if (!contains(kernels_in(cubin), built.symbols[i])) {
      throw CompileError(
          fmt::format("'{}' isn't a __global__ function; a host function goes under 'functions'", recipe.routines[i]));
    }
    Routine& kernel = compiled.routines.emplace_back(read_kernel(cubin, built.symbols[i], built.log));
    kernel.signature.name = recipe.routines[i];
    read_ptx(built.ptx, writable_variables_in(cubin), kernel);
    if (probed) kernel.signature.parameters = described_types(cubin, i);
    if (!probed) infer_types(kernel, built.ptx);
  }
  for (size_t i = recipe.routines.size(); i < built.symbols.size(); ++i) {
    const auto bytes = static_cast<int64_t>(cubin.symbol(built.symbols[i]).size);
    compiled.variables.push_back({built.symbols[i], bytes, probed ? described_types(cubin, i).at(0) : Formal()});
  }
  compiled.has_state = !variables_in(cubin).empty();
}

void describe_functions(const Recipe& recipe, const Built& built, Compiled& compiled) {
  const Elf library(built.binary);
  CodeFacts facts;
  std::string parts;
  for (const char* name : {".text", ".rodata", ".data", ".nv_fatbin"}) parts += library.section(name).bytes;
  // nvcc puts eight digits from the temporary folder's name into those of static kernels, just before this.
  for (size_t at = parts.find("_8_probe_cu", 8); at != std::string::npos; at = parts.find("_8_probe_cu", at + 1))
    parts.replace(at - 8, 8, 8, '0');
  facts.hash = hash_text(parts);
  for (size_t i = 0; i < recipe.routines.size(); ++i) {
    compiled.routines.push_back({call_symbol(i), {recipe.routines[i], described_types(library, i)}, facts});
  }
  compiled.has_state = true;
  compiled.uses_cuda = std::ranges::any_of(built.inputs, [](const std::string& path) {
    return path.ends_with("/driver_types.h") || path.ends_with("/cuda.h");
  });
}

std::string first_lines(const std::string& log) {
  constexpr size_t most_lines = 20;
  constexpr size_t longest_line = 400;
  Words lines = split(log, "\n");
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with("ptxas info") || line.find("\"probe.cu\"") != std::string::npos;
  });
  if (lines.empty()) lines = split(log, "\n");
  lines.resize(std::min(lines.size(), most_lines));
  for (std::string& line : lines) line.resize(character_start(line, longest_line));
  return joined(lines, "\n");
}

}  // namespace

BuildResult build(const Recipe& recipe, const Toolchain& tools, bool may_use_nvrtc) {
  Compiled compiled;
  try {
    std::filesystem::current_path(recipe.file.folder);
    Built built = recipe.file.on_host ? build_functions(recipe, tools) : build_kernels(recipe, tools, may_use_nvrtc);
    (recipe.file.on_host ? describe_functions : describe_kernels)(recipe, built, compiled);
    compiled.compiler = built.compiler;
    compiled.binary = std::move(built.binary);
    compiled.sources = own_sources(built.inputs, tools);
    return {std::move(compiled), std::move(built.inputs)};
  } catch (const CompileError& error) {
    compiled = {};
    compiled.error = error.what();
    compiled.log = first_lines(error.log);
  } catch (const std::exception& error) {
    compiled = {};
    compiled.error = error.what();
  }
  if (compiled.error.empty()) compiled.error = fmt::format("'{}' doesn't compile", joined(recipe.routines, "' with '"));
  return {std::move(compiled), {}};
}

}  // namespace runner
