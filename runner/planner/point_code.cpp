#include "runner/planner/point_code.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/code/exports.hpp"
#include "runner/expression/elements.hpp"
#include "runner/plan/builtins.hpp"
#include "runner/plan/plan_wire.hpp"
#include "runner/planner/arguments.hpp"
#include "runner/planner/build_method.hpp"
#include "runner/planner/programs.hpp"

namespace runner {
namespace {

// Evaluates a macro or template argument as C++ text. One axis of types can serve both buffers and templates, so `f32`
// becomes `float` here.
std::string code_text(const Expr& expr, PointScope& scope) {
  constexpr std::array<const char*, 14> c_names{
      "signed char",   "short",  "int",           "long",  "unsigned char", "unsigned short", "unsigned",
      "unsigned long", "__half", "__nv_bfloat16", "float", "double",        "__nv_fp8_e4m3",  "__nv_fp8_e5m2"};
  const std::string text = scope.source_text(expr);
  if (text.find('\n') != std::string::npos || text.ends_with('\\'))
    throw InputError(expr.span, "this has to fit on one line of C++");
  const auto type = find_element_type(text);
  return type && traits_of(*type).name == text ? c_names.at(static_cast<size_t>(*type)) : text;
}

// The parameter list that these arguments imply, such as "(void*, int)". Empty unless each number has its type written.
std::string parameters_for(const ArgumentSpecs& arguments, Resources& resources) {
  Words types;
  for (const ArgumentSpec& given : arguments.each) {
    if (given.is_list() || !given.box.empty()) return "";
    const Value value = resources.scope().value(given.value);
    if (given.type.empty() && exact_of(value)) return "";
    const char* pointer = resources.is_stream(value) ? "cudaStream_t" : "void*";
    const bool is_pointer = given.type.empty() || given.type == "ptr";
    types.push_back(is_pointer ? pointer : code_text(literal(given.type, given.span), resources.scope()));
  }
  return fmt::format("({})", joined(types));
}

}  // namespace

CodeFile PointCode::file_of(size_t slot) {
  const CodeDeclaration& code = declaration(slot);
  if (code.broken) throw AlreadyReported();
  PointScope& scope = resources_.scope();
  CodeFile file{
      code.on_host,  scope.experiment().folder, code.path, code.source, code.source_line, {}, code.include, {},
      code.libraries};
  file.other_paths = code.other_paths;
  if (code.is_python()) file.interpreter = interpreter_of(scope);
  for (const std::vector<Expr>& parts : code.options) {
    std::string option;
    for (const Expr& part : parts) option += scope.text(part);
    for (std::string& word : split(option, " \t\n")) file.options.push_back(std::move(word));
  }
  for (const Definition& define : code.defines) file.defines[define.name] = code_text(define.value, scope);
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): there is one word for each value
  if (code.compiler) file.compiler = static_cast<Compiler>(scope.choice(code.compiler, "compiler", compiler_words()));
  return file;
}

// The declarations that have `symbols` for this file with these settings, whether or not the point uses them.
std::vector<size_t> PointCode::siblings_of(const CodeFile& file) {
  std::vector<size_t> siblings;
  for (size_t slot = 0; slot < resources_.scope().experiment().code.size(); ++slot) {
    if (!declaration(slot).symbols.empty() && declaration(slot).path == file.path && file_of(slot) == file)
      siblings.push_back(slot);
  }
  return siblings;
}

std::vector<size_t> PointCode::siblings_of(const Program& program) {
  std::set<size_t> siblings;
  for (const size_t member : program.members) {
    for (const size_t slot : siblings_of(recipes_[member].file)) siblings.insert(slot);
  }
  return {siblings.begin(), siblings.end()};
}

Words PointCode::variables_set_by(const std::vector<size_t>& slots) const {
  Words names;
  for (const size_t slot : slots) {
    for (const SymbolDeclaration& symbol : declaration(slot).symbols) {
      if (!contains(names, symbol.name)) names.push_back(symbol.name);
    }
  }
  return names;
}

Recipe PointCode::recipe_of(size_t slot, const ArgumentSpecs& given) {
  const CodeDeclaration& code = declaration(slot);
  Recipe recipe{file_of(slot), {}, {}};
  std::string name = resources_.scope().text(code.source_name);
  if (code.template_arguments) {
    Words arguments;
    for (const Expr& argument : *code.template_arguments) arguments.push_back(code_text(argument, resources_.scope()));
    name.insert(std::min(name.find('('), name.size()), fmt::format("<{}>", joined(arguments)));
  }
  if (recipe.file.form() == CodeForm::shared_library && name.find('(') == std::string::npos)
    name += parameters_for(given, resources_);
  recipe.routines.push_back(std::move(name));
  recipe.variables = variables_set_by(siblings_of(recipe.file));
  return recipe;
}

size_t PointCode::place_of(size_t slot, const ArgumentSpecs& given) {
  const auto known = std::ranges::find(uses_, slot, &VariantUse::declaration);
  if (known != uses_.end()) return static_cast<size_t>(known - uses_.begin());
  Recipe recipe = recipe_of(slot, given);
  uses_.push_back({slot, &variants_.find(recipe, declaration(slot).span)});
  recipes_.push_back(std::move(recipe));
  return uses_.size() - 1;
}

const Compiled& PointCode::working(const Variant& variant) {
  const Compiled& compiled = variant.compiled;
  if (variant.ready && compiled.error.empty()) return compiled;
  if (!variant.ready) waiting_ = true;
  if (variant.ready && plan_.failure.empty()) {
    plan_.failure = compiled.error + (compiled.log.empty() ? "" : ":\n" + compiled.log);
    plan_.unfit = compiled.unfit;
  }
  throw StepLeftOut();
}

template <class Work>
void PointCode::fit(const VariantUse& use, const Work& work) {
  const bool strict = variants_.is_first_working(use) && !variants_.is_part_of_sweep;
  try {
    work();
  } catch (const ArgumentMismatch& mismatch) {
    if (strict) throw;
    if (plan_.failure.empty()) plan_.failure = mismatch.what();
    throw StepLeftOut();
  }
}

PointCode::Callee PointCode::invoke(const Expr& name, const ArgumentSpecs& arguments, bool on_host) {
  const Experiment& experiment = resources_.scope().experiment();
  const Symbol::Kind kind = on_host ? Symbol::Kind::function : Symbol::Kind::kernel;
  Callee callee;
  callee.call.name = require_word(resources_.scope().value(name), name.span);
  const auto bind = [&] { callee.call.arguments = build_arguments(*callee.signature, arguments, resources_, on_host); };

  if (const Symbol* symbol = experiment.find(callee.call.name, kind)) {
    const size_t place = place_of(symbol->slot, arguments);
    const Compiled& compiled = working(*uses_[place].variant);
    callee.call.own = place;
    callee.signature = &compiled.routines.at(0).signature;
    callee.uses_cuda = compiled.uses_cuda;
    callee.facts = &compiled.routines[0].facts;
    fit(uses_[place], [&] {
      if (!callee.signature->python) bind();
    });
    callee.declaration = &declaration(symbol->slot);
    return callee;
  }
  callee.signature = find_builtin(callee.call.name, on_host);
  if (callee.signature == nullptr) {
    Words known = experiment.names_of(kind);
    for (std::string& builtin : builtin_names(on_host)) known.push_back(std::move(builtin));
    throw InputError(name.span, fmt::format("no {} named '{}'{}", on_host ? "function" : "kernel", callee.call.name,
                                            suggestion_or_choices(callee.call.name, known)));
  }
  bind();
  return callee;
}

void PointCode::refuse(const Callee& callee, Span span, const std::string& problem) {
  fit(uses_.at(callee.call.own.value_or(0)), [&] { throw ArgumentMismatch(span, problem); });
}

// Sets the module's variables. A value from a kernel that the point uses takes priority over one from an unused kernel.
void PointCode::assign_symbols(const Program& program, const std::vector<Variable>& variables, Module& module) {
  const auto in_use = [&](size_t slot) {
    return std::ranges::find(uses_, slot, &VariantUse::declaration) != uses_.end();
  };
  std::vector<size_t> siblings = siblings_of(program);
  const Words names = variables_set_by(siblings);
  std::ranges::stable_partition(siblings, in_use);
  for (const size_t slot : siblings) {
    for (const SymbolDeclaration& symbol : declaration(slot).symbols) {
      const Variable& variable =
          variables.at(static_cast<size_t>(std::ranges::find(names, symbol.name) - names.begin()));
      const auto earlier = std::ranges::find(module.assignments, variable.symbol, &Assignment::symbol);
      if (earlier != module.assignments.end() && !in_use(slot)) continue;
      Assignment assignment;
      fit(uses_[program.members[0]], [&] { assignment = build_assignment(variable, symbol, resources_); });
      if (earlier == module.assignments.end()) {
        module.assignments.push_back(std::move(assignment));
      } else if (to_wire(*earlier) != to_wire(assignment)) {
        throw InputError(symbol.value.span,
                         fmt::format("another kernel of this point sets '{}' to something else, and kernels "
                                     "of one file share their variables",
                                     symbol.name));
      }
    }
  }
}

// Adds one module to the plan. The kernels are always compiled to a cubin, which gives their types and sizes. If there
// are host functions too, the module that is loaded is their shared object.
void PointCode::add_module(const Program& program) {
  Recipe kernels{program.file, {}, variables_set_by(siblings_of(program))};
  kernels.file.on_host = false;
  kernels.file.libraries.clear();
  Recipe functions{program.file, {}, kernels.variables};
  for (const size_t member : program.members)
    (recipes_[member].file.on_host ? functions : kernels).routines.push_back(recipes_[member].routines[0]);
  functions.kernels = kernels.routines;

  const Span span = declaration(uses_[program.members[0]].declaration).span;
  const Variant& loaded = variants_.find(program.file.on_host ? functions : kernels, span);
  const Compiled& cubin = working(kernels.routines.empty() ? loaded : variants_.find(kernels, span));
  const Compiled& compiled = working(loaded);
  Module module{loaded.hash,
                loaded.binary,
                compiled.compiler,
                program.file.on_host,
                compiled.has_state,
                {},
                compiled.writable_variables,
                compiled.libraries,
                loaded.lines,
                program.file.form() == CodeForm::python};
  if (module.is_python) plan_.process.python_files.insert(program.file.path);
  std::vector<Variable> variables = cubin.variables;
  for (size_t i = 0; i < variables.size() && module.on_host; ++i) variables[i].symbol = variable_symbol(i);
  assign_symbols(program, variables, module);

  size_t next_kernel = 0;
  size_t next_function = 0;
  for (const size_t member : program.members) {
    const bool is_kernel = !recipes_[member].file.on_host;
    OwnCode& code = plan_.code[member];
    code = {plan_.modules.size(), is_kernel ? cubin.routines[next_kernel] : compiled.routines[next_function++],
            is_kernel};
    if (is_kernel && module.on_host) code.routine.symbol = kernel_symbol(next_kernel);
    if (is_kernel) ++next_kernel;
  }
  plan_.modules.push_back(std::move(module));
}

std::vector<PointCode::Program> PointCode::programs_by_settings() {
  std::vector<Program> programs;
  const auto has_state = [&](size_t place) { return working(*uses_[place].variant).has_state; };
  for (size_t place = 0; place < uses_.size(); ++place) {
    const CodeFile& file = recipes_[place].file;
    const auto shared = std::ranges::find_if(programs, [&](const Program& program) {
      return has_state(program.members[0]) && have_same_source(program.file, file) &&
             have_same_settings(program.file, file);
    });
    if (!has_state(place) || shared == programs.end()) {
      programs.push_back({file, {place}});
      continue;
    }
    shared->file = with_both_settings(shared->file, file).value_or(file);
    shared->members.push_back(place);
  }
  return programs;
}

// Whether each kernel compiles to the same machine code with the program's combined settings as with its own.
bool PointCode::keeps_its_kernels(const Program& program) {
  bool kept = true;
  for (const size_t member : program.members) {
    Recipe recipe = recipes_[member];
    if (recipe.file.on_host) continue;
    recipe.file = program.file;
    recipe.file.on_host = false;
    recipe.file.libraries.clear();
    const Variant& variant = variants_.find(recipe, declaration(uses_[member].declaration).span);
    waiting_ = waiting_ || !variant.ready;
    kept = kept && !variant.compiled.routines.empty() &&
           variant.compiled.routines[0].facts.hash == uses_[member].variant->compiled.routines[0].facts.hash;
  }
  if (waiting_) throw StepLeftOut();
  return kept;
}

// Tries to merge two programs from one file whose settings differ, so that they share its variables. Often only one
// declaration has a setting, such as a kernel's tile size, and the others can simply adopt it.
bool PointCode::join(const Program& other, Program& program) {
  const VariantUse& ours = uses_[program.members[0]];
  const VariantUse& theirs = uses_[other.members[0]];
  const bool could_share = have_same_source(program.file, other.file) && ours.variant->compiled.has_device_variables &&
                           theirs.variant->compiled.has_device_variables;
  const bool meant_apart =
      (program.file.on_host && other.file.on_host) || (!siblings_of(program).empty() && !siblings_of(other).empty());
  if (!could_share || meant_apart) return false;
  if (const auto file = with_both_settings(program.file, other.file)) {
    Program joined_program{*file, program.members};
    joined_program.members.insert(joined_program.members.end(), other.members.begin(), other.members.end());
    if (keeps_its_kernels(joined_program)) {
      program = std::move(joined_program);
      return true;
    }
  }
  if (program.file.on_host || other.file.on_host || !ours.variant->compiled.writable_variables.empty()) {
    diagnostics_.warning(declaration(theirs.declaration).origin_span,
                         fmt::format("the settings of '{}' and '{}' make two programs of one file, so each has its own "
                                     "copy of the file's variables; to share them, give both the same settings",
                                     declaration(ours.declaration).name, declaration(theirs.declaration).name));
  }
  return false;
}

// A point that calls no Python shares the process of those that do, since starting that one again takes seconds.
void PointCode::choose_interpreter() {
  const std::vector<CodeDeclaration>& all = resources_.scope().experiment().code;
  const auto first = std::ranges::find_if(all, &CodeDeclaration::is_python);
  if (first == all.end()) return;
  plan_.process.python = interpreter_of(resources_.scope());
  if (plan_.process.python_files.empty()) plan_.process.python_files.insert(first->path);
}

// Each variant has been compiled alone, so that one failure doesn't affect the others. Those that have variables to
// share are now compiled again, together.
void PointCode::link() {
  plan_.code.resize(uses_.size());
  std::vector<Program> programs;
  for (Program& other : programs_by_settings()) {
    if (std::ranges::none_of(programs, [&](Program& program) { return join(other, program); }))
      programs.push_back(std::move(other));
  }
  for (const Program& program : programs) add_module(program);
  choose_interpreter();
}

}  // namespace runner
