#include "runner/compile/prebuilt.hpp"

#include <fmt/format.h>

#include "runner/code/names.hpp"
#include "runner/code/statuses.hpp"
#include "runner/compile/cubin.hpp"
#include "runner/compile/ptx.hpp"
#include "runner/compile/target.hpp"
#include "runner/support/files.hpp"

namespace runner {
namespace {

std::string without_blanks(const std::string& text) { return joined(split(text, " "), ""); }

// A name may be a declaration that was pasted from a header.
std::string without_framing(const std::string& name) {
  return std::string(trimmed(replace_all(name.substr(0, name.find(';')), "extern \"C\"", "")));
}

// What `Routine::returns` is for a library's function. Only a template's symbol tells the type.
std::string returned_by(const std::string& name, const std::string& symbol) {
  std::string type = result_of(demangled(symbol));
  if (type.empty()) type = result_of(name);
  if (type.empty()) return unknown_result;
  if (type == "void") return "";
  if (type == "CUresult") return "cudaError_enum";  // as the compiler calls it
  if (type.ends_with('*') || type.ends_with('&') || type == "bool" || find_element_type(type) ||
      find_status_type(type) != nullptr)
    return type;
  // A struct may be returned through a hidden first argument, which would shift all the others.
  throw CompileError(fmt::format(
      "'{}' returns {}, but a library's function can return only a status, a number, a pointer or void. Call it from "
      "a source file, with the library under 'libraries'",
      bare_name(without_result(name)), type));
}

// Whether the name is a function's with its parameters.
bool spells_out(const std::string& name, const std::string& symbol) {
  return without_blanks(without_result(demangled(symbol))) == without_blanks(name);
}

// Finds the one symbol that a name refers to. A template may be named without its arguments, since their demangled form
// is hard to guess: an unsigned 256 is written 256u.
std::string find_symbol(std::string_view noun, const std::string& name, const Words& symbols, const std::string& path) {
  Words known;
  Words exact;
  Words by_bare_name;
  for (const std::string& symbol : symbols) {
    if (symbol == name) return symbol;
    known.push_back(without_result(source_name(symbol)));
    if (without_blanks(known.back()) == without_blanks(name) || spells_out(name, symbol)) exact.push_back(symbol);
    if (bare_name(known.back()) == name) by_bare_name.push_back(symbol);
  }
  Words& matches = exact.empty() ? by_bare_name : exact;
  if (matches.size() == 1) return matches[0];
  if (matches.empty()) throw CompileError(no_such(noun, name, path, known));
  for (std::string& match : matches) match = demangled(match);
  throw CompileError(fmt::format("'{}' could be any of: {}", name, joined(matches, "; ")));
}

// The parameter list of a mangled symbol. A pointer to a type that isn't known here becomes a void*.
std::string declared_parameters(const std::string& symbol) {
  Words types = parameter_types(symbol);
  for (std::string& type : types) {
    if (!type.ends_with('*') || type == "CUstream_st*") continue;
    const std::string target = replace_all(type.substr(0, type.size() - 1), " const", "");
    if (!find_element_type(target) || target.starts_with("__"))
      type = type.ends_with(" const*") ? "const void*" : "void*";
  }
  return fmt::format("({})", joined(types));
}

// A C++ library also exports the standard templates that it uses, which would crowd out its own names in a message.
bool is_standard(const std::string& symbol) {
  const std::string name = without_result(demangled(symbol));
  return name.starts_with("std::") || name.starts_with("__gnu_cxx::");
}

}  // namespace

bool is_prebuilt(const CodeFile& file) { return file.form() == CodeForm::device_code; }

void load_prebuilt(const Recipe& recipe, const Toolchain& tools, Built& built) {
  const std::string& path = recipe.file.path;
  const auto bytes = read_file(path);
  if (!bytes) throw CompileError("can't read " + path);
  built.inputs.insert(path);
  built.binary = *bytes;
  if (path.ends_with(".ptx")) {
    refuse_utf16(path, *bytes);
    built.compiler = tools.cuda.nvcc_name();
    built.ptx = without_byte_order_mark(*bytes);
    assemble_ptx(recipe.file, tools, built);
  }
  const Elf cubin(built.binary);
  if (!cubin.is_cubin) throw CompileError(path + " holds host code, so it isn't a cubin");
  if (!runs_machine_code(std::to_string(cubin.architecture), tools.compute_capability)) {
    throw UnfitCode(fmt::format("{} has code for sm_{}, which this GPU, an sm_{}, can't run", path, cubin.architecture,
                                tools.compute_capability));
  }
  for (const std::string& name : recipe.routines)
    built.symbols.push_back(find_symbol("kernel", without_result(name), kernels_in(cubin), path));
  for (const std::string& name : recipe.variables)
    built.symbols.push_back(find_symbol("variable", name, variables_in(cubin), path));
}

Imports imports_of(Recipe recipe) {
  CodeFile& file = recipe.file;
  const std::string bytes = read_file(file.path).value_or("");
  if (!bytes.starts_with("\177ELF\2")) throw CompileError(file.path + " isn't a shared library");
  Words exported;
  for (const Elf::Symbol& symbol : Elf(bytes).symbols) {
    if (symbol.is_function && !symbol.section.empty() && !is_standard(symbol.name) && !contains(exported, symbol.name))
      exported.push_back(symbol.name);
  }
  const bool uses_cuda = bytes.find("libcu") != std::string::npos || bytes.find(".nv_fatbin") != std::string::npos;
  std::string source = "#include <stddef.h>\n#include <stdint.h>\n";
  source += uses_cuda ? "#include <cuda_runtime.h>\n" : "typedef struct CUstream_st* cudaStream_t;\n";
  // All status types are returned alike, so the library's headers aren't needed.
  source += "enum runner_status_type : int {};\n";
  std::vector<Imports::Function> functions;
  for (std::string& routine : recipe.routines) {
    const std::string declared = without_framing(routine);
    const std::string name = without_result(declared);
    const size_t open = name.find('(');
    const bool is_exact =
        std::ranges::any_of(exported, [&](const std::string& symbol) { return spells_out(name, symbol); });
    const std::string symbol = find_symbol("function", is_exact ? name : name.substr(0, open), exported, file.path);
    const bool is_mangled = demangled(symbol) != symbol;
    if (!is_mangled && open == std::string::npos) {
      throw CompileError(
          fmt::format("a library doesn't tell the parameters of '{0}'; give each number its type, as in "
                      "{{i32: n}}, or give a 'name' with them: \"{0}(float*, int)\"",
                      name));
    }
    routine = fmt::format("runner_imported_{}", functions.size());
    functions.push_back({bare_name(name), returned_by(declared, symbol)});
    source += fmt::format("{} {}{} asm(\"{}\");\n",
                          find_status_type(functions.back().returns) != nullptr ? "runner_status_type" : "void",
                          routine, is_mangled ? declared_parameters(symbol) : name.substr(open), symbol);
  }
  file.libraries.insert(file.libraries.begin(), file.path);
  file.inline_source = source;
  file.first_line = 1;
  return {std::move(recipe), std::move(functions)};
}

void Imports::rename(Compiled& compiled) const {
  for (size_t i = 0; i < functions.size(); ++i) {
    compiled.error = replace_all(compiled.error, "'" + recipe.routines[i] + "'", "'" + functions[i].name + "'");
    if (i >= compiled.routines.size()) continue;
    compiled.routines[i].signature.name = functions[i].name;
    compiled.routines[i].returns = functions[i].returns;
  }
}

// This matters because an untyped whole number would reach a float parameter as an integer's bits.
void infer_types(Routine& kernel, const std::string& ptx) {
  std::vector<FormalParameter>& parameters = kernel.signature.parameters;
  const Words spelt = parameter_types(kernel.symbol);
  const Words declared = ptx_parameters(ptx, kernel.symbol);
  for (size_t i = 0; i < parameters.size(); ++i) {
    std::optional<ElementType> type;
    if (declared.size() == parameters.size()) {
      const Words words = split(declared[i], " \t\r\n");
      if (contains(words, ".f32")) type = ElementType::f32;
      if (contains(words, ".f64")) type = ElementType::f64;
    }
    if (spelt.size() == parameters.size()) {
      if (spelt[i].ends_with('*')) parameters[i] = pointer_formal(ElementType::bytes, spelt[i].ends_with(" const*"));
      if (spelt[i].ends_with("**") || spelt[i].ends_with("* const*"))
        parameters[i] = pointer_to_pointers(parameters[i].read_only);
      if (!type) type = find_element_type(spelt[i]);
    }
    if (type && traits_of(*type).size == parameters[i].size) parameters[i] = number_formal(*type);
  }
}

}  // namespace runner
