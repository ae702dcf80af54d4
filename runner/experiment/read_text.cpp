// The Binder's rule for values that may be plain text.
#include <algorithm>

#include "runner/experiment/binder.hpp"
#include "runner/experiment/fields.hpp"
#include "runner/expression/parser.hpp"

namespace runner {
namespace {

void collect_names(const Expr& expr, Words& names) {
  if (expr.kind == Expr::Kind::name) names.push_back(expr.name);
  for (const Expr& operand : expr.operands) collect_names(operand, names);
}

// To C++, 1.0, 0.5f and "text" say a type as well as a value.
bool is_typed_literal(std::string_view text) {
  if (text.starts_with('"')) return true;
  if (text.find_first_not_of("0123456789.eEfF+-") != std::string_view::npos) return false;
  return text.find('.') != std::string_view::npos || text.ends_with('f') || text.ends_with('F');
}

}  // namespace

Expr Binder::read_text(const Node& node) {
  const std::string text(trimmed(text_of(node, "this")));
  const auto is_ours = [&](std::string_view name) {
    return experiment_.find(name, Symbol::Kind::parameter) != nullptr ||
           experiment_.find(name, Symbol::Kind::let) != nullptr || name.starts_with("gpu.");
  };
  Expr expr;
  try {
    expr = parse_expression({node.text, node.span});
  } catch (const AmbiguousExpression&) {
    if (std::ranges::any_of(tokenize({node.text, node.span}), is_ours, &Token::text)) throw;
    return literal(text, node.span);
  } catch (const InputError&) {
    return literal(text, node.span);
  }
  Words names;
  collect_names(expr, names);
  const bool uses_ours = std::ranges::any_of(names, is_ours);
  const bool is_plain = !names.empty() || is_name(text) || is_typed_literal(text) ||
                        (expr.kind == Expr::Kind::call && expr.operands.empty());
  if (!uses_ours && is_plain) return literal(text, node.span);
  // Only where a word can be the whole value, so that `tile * blok` is an error.
  const bool picks = expr.kind == Expr::Kind::conditional;
  bind(expr, {"", {}, {}, false, picks}, Reach::point);
  return expr;
}

}  // namespace runner
