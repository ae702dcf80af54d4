// The part of the Binder that declares names, and rejects those that are malformed, reserved or taken.
#include <algorithm>

#include <fmt/format.h>

#include "runner/experiment/binder.hpp"
#include "runner/expression/parser.hpp"
#include "runner/plan/vocabulary.hpp"

namespace runner {
namespace {

Words reserved_for(Symbol::Kind kind) {
  Words reserved;
  if (kind == Symbol::Kind::stream || kind == Symbol::Kind::event) {
    reserved = builtin_stream_words();
    reserved.emplace_back("device");
  }
  if (kind == Symbol::Kind::timer || kind == Symbol::Kind::metric) reserved = result_words();
  if (kind == Symbol::Kind::timer) reserved.emplace_back("gpu");
  return reserved;
}

}  // namespace

bool Binder::check_name(const std::string& name, Span span) {
  if (is_name(name)) return true;
  diagnostics_.error(span,
                     fmt::format("'{}' can't be a name, which is a letter followed by letters, digits or '_'", name));
  return false;
}

bool Binder::check_unused(const std::string& name, Span span) {
  if (is_expression_keyword(name) || name == "true" || name == "false") {
    diagnostics_.error(span, fmt::format("'{}' can't be a name: it has a meaning in expressions", name));
    return false;
  }
  const auto earlier = experiment_.symbols.find(name);
  if (earlier == experiment_.symbols.end()) return true;
  diagnostics_.error(span, fmt::format("'{}' is declared twice, on line {} and on line {}", name,
                                       std::min(earlier->second.span.line(), span.line()),
                                       std::max(earlier->second.span.line(), span.line())));
  return false;
}

void Binder::declare(const std::string& name, Span span, Symbol::Kind kind, size_t slot) {
  check_name(name, span);
  if (contains(reserved_for(kind), name)) {
    diagnostics_.error(span, fmt::format("'{}' is a reserved name here; choose another name", name));
  }
  if (check_unused(name, span)) experiment_.symbols.emplace(name, Symbol{kind, slot, span});
}

void Binder::check_unused_in_loop(const std::string& name, Span span) {
  if (!check_name(name, span) || !check_unused(name, span)) return;
  if (contains(loop_variables_, name))
    diagnostics_.error(span, fmt::format("'{}' is the variable of an enclosing loop already", name));
  if (loop_lets_.contains(name))
    diagnostics_.error(span, fmt::format("'{}' is a 'let' of an enclosing loop already", name));
}

void Binder::enter_loop(const std::string& variable, Span span) {
  if (!variable.empty()) check_unused_in_loop(variable, span);
  loop_variables_.push_back(variable);
}

void Binder::declare_loop_let(const std::string& name, Span span, size_t slot) {
  check_unused_in_loop(name, span);
  loop_lets_.emplace(name, LoopLet{slot, loop_variables_.size()});
}

void Binder::leave_loop() {
  std::erase_if(loop_lets_, [&](const auto& let) { return let.second.depth == loop_variables_.size(); });
  loop_variables_.pop_back();
}

}  // namespace runner
