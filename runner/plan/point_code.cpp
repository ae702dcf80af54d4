#include "runner/plan/point_code.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/plan/arguments.hpp"
#include "runner/plan/builtins.hpp"
#include "runner/plan/plan_wire.hpp"

namespace runner {
namespace {

// An axis of types serves buffers and templates alike, so `f32` has to mean `float` here.
std::string code_text(const Expr& expr, PointScope& scope) {
  constexpr std::array<const char*, 12> c_names{"signed char",   "short",          "int",      "long",
                                                "unsigned char", "unsigned short", "unsigned", "unsigned long",
                                                "__half",        "__nv_bfloat16",  "float",    "double"};
  const std::string text = scope.text(expr);
  if (text.find('\n') != std::string::npos || text.ends_with('\\'))
    throw InputError(expr.span, "this has to fit on one line of C++");
  const auto type = find_element_type(text);
  return type && traits_of(*type).name == text ? c_names.at(static_cast<size_t>(*type)) : text;
}

}  // namespace

CodeFile PointCode::file_of(size_t slot) {
  const CodeDeclaration& code = declaration(slot);
  if (code.broken) throw AlreadyReported();
  PointScope& scope = resources_.scope();
  CodeFile file{code.on_host,     scope.experiment().folder,
                code.path,        code.source,
                code.source_line, {},
                code.include,     code.options,
                code.libraries};
  for (const Definition& define : code.defines) file.defines[define.name] = code_text(define.value, scope);
  return file;
}

// The declarations that set variables in this file with these settings, whether or not the point uses them.
std::vector<size_t> PointCode::siblings_of(const CodeFile& file) {
  std::vector<size_t> siblings;
  for (size_t slot = 0; slot < resources_.scope().experiment().code.size(); ++slot) {
    if (!declaration(slot).symbols.empty() && declaration(slot).path == file.path && file_of(slot) == file)
      siblings.push_back(slot);
  }
  return siblings;
}

Recipe PointCode::recipe_of(size_t slot) {
  const CodeDeclaration& code = declaration(slot);
  Recipe recipe{file_of(slot), {}, {}};
  std::string name = resources_.scope().text(code.source_name);
  if (code.template_arguments) {
    Words arguments;
    for (const Expr& argument : *code.template_arguments) arguments.push_back(code_text(argument, resources_.scope()));
    name.insert(std::min(name.find('('), name.size()), fmt::format("<{}>", joined(arguments)));
  }
  recipe.routines.push_back(std::move(name));
  for (const size_t sibling : siblings_of(recipe.file)) {
    for (const SymbolDeclaration& symbol : declaration(sibling).symbols) {
      if (!contains(recipe.variables, symbol.name)) recipe.variables.push_back(symbol.name);
    }
  }
  return recipe;
}

size_t PointCode::place_of(size_t slot) {
  const auto known = std::ranges::find(uses_, slot, &VariantUse::declaration);
  if (known != uses_.end()) return static_cast<size_t>(known - uses_.begin());
  Recipe recipe = recipe_of(slot);
  uses_.push_back({slot, &book_.find(recipe, declaration(slot).span)});
  recipes_.push_back(std::move(recipe));
  return uses_.size() - 1;
}

const Compiled& PointCode::working(const Variant& variant) {
  const Compiled& compiled = variant.compiled;
  if (variant.ready && compiled.error.empty()) return compiled;
  if (!variant.ready) waiting_ = true;
  if (variant.ready && plan_.failure.empty())
    plan_.failure = compiled.error + (compiled.log.empty() ? "" : ":\n" + compiled.log);
  throw StepLeftOut();
}

template <class Work>
void PointCode::fit(const VariantUse& use, const Work& work) {
  const bool strict = book_.is_first_working(use);
  try {
    work();
  } catch (const Misfit& misfit) {
    if (strict) throw;
    if (plan_.failure.empty()) plan_.failure = misfit.what();
    throw StepLeftOut();
  }
}

PointCode::Found PointCode::invoke(const Expr& name, const GivenArguments& arguments, bool on_host) {
  const Experiment& experiment = resources_.scope().experiment();
  const Symbol::Kind kind = on_host ? Symbol::Kind::function : Symbol::Kind::kernel;
  Found found;
  found.invoked.name = require_word(resources_.scope().value(name), name.span);
  const auto bind = [&] {
    found.invoked.arguments = build_arguments(*found.signature, arguments, resources_, on_host);
  };

  if (const Symbol* symbol = experiment.find(found.invoked.name, kind)) {
    const size_t place = place_of(symbol->slot);
    const Compiled& compiled = working(*uses_[place].variant);
    found.invoked.own = place;
    found.signature = &compiled.routines.at(0).signature;
    found.uses_cuda = compiled.uses_cuda;
    fit(uses_[place], bind);
    return found;
  }
  found.signature = find_builtin(found.invoked.name, on_host);
  if (found.signature == nullptr) {
    Words known = experiment.names_of(kind);
    for (std::string& builtin : builtin_names(on_host)) known.push_back(std::move(builtin));
    throw InputError(name.span, fmt::format("no {} named '{}'{}", on_host ? "function" : "kernel", found.invoked.name,
                                            suggestion_or_choices(found.invoked.name, known)));
  }
  bind();
  return found;
}

// What a kernel in use sets wins over what its siblings set.
void PointCode::assign_symbols(const Recipe& recipe, const Variant& variant, const std::vector<size_t>& members,
                               Module& module) {
  const auto in_use = [&](size_t slot) {
    return std::ranges::find(uses_, slot, &VariantUse::declaration) != uses_.end();
  };
  std::vector<size_t> siblings = siblings_of(recipe.file);
  std::ranges::stable_partition(siblings, in_use);
  for (const size_t slot : siblings) {
    for (const SymbolDeclaration& symbol : declaration(slot).symbols) {
      const auto number = std::ranges::find(recipe.variables, symbol.name) - recipe.variables.begin();
      const Variable& variable = variant.compiled.variables.at(static_cast<size_t>(number));
      const auto earlier = std::ranges::find(module.assignments, variable.symbol, &Assignment::symbol);
      if (earlier != module.assignments.end() && !in_use(slot)) continue;
      Assignment assignment;
      fit(uses_[members[0]], [&] { assignment = build_assignment(variable, symbol, resources_); });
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

void PointCode::add_module(const std::vector<size_t>& members) {
  Recipe recipe = recipes_[members[0]];
  for (size_t i = 1; i < members.size(); ++i) recipe.routines.push_back(recipes_[members[i]].routines[0]);
  const Variant& variant = book_.find(recipe, declaration(uses_[members[0]].declaration).span);
  const Compiled& compiled = working(variant);
  Module module{variant.hash, variant.binary, compiled.compiler, recipe.file.on_host, compiled.has_state, {}};
  assign_symbols(recipe, variant, members, module);
  for (size_t i = 0; i < members.size(); ++i) plan_.code[members[i]] = {plan_.modules.size(), compiled.routines[i]};
  plan_.modules.push_back(std::move(module));
}

// Each variant is compiled alone, so that one that fails takes no other along. Those that have variables to share are
// then compiled again, together.
void PointCode::link() {
  plan_.code.resize(uses_.size());
  std::vector<std::vector<size_t>> modules;
  for (size_t place = 0; place < uses_.size(); ++place) {
    const bool has_state = working(*uses_[place].variant).has_state;
    const auto shared = std::ranges::find_if(modules, [&](const std::vector<size_t>& members) {
      return has_state && recipes_[members[0]].file == recipes_[place].file;
    });
    (shared != modules.end() ? *shared : modules.emplace_back()).push_back(place);
  }
  for (const std::vector<size_t>& members : modules) add_module(members);
}

}  // namespace runner
