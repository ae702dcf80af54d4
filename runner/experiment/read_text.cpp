// The part of the Binder that reads values in `env`, `defines` and `template`, which may be expressions or plain text.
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

// Whether this constant is also valid C++, where it could have a different value or type: 1e9, 0.5f, 4u, 7/2 or -7%3.
bool means_more_to_cpp(const Node& node) {
  bool differs = false;
  for (const Token& token : tokenize({node.text, node.span})) {
    const std::string_view text = token.text;
    const bool is_ours = token.unit != Unit::none || text.find('_') != std::string_view::npos ||
                         contains({"**", "^", "//"}, text) || is_name(text) || (text.size() > 1 && text.ends_with('%'));
    if (is_ours) return false;
    const bool has_exponent = token.notation == Notation::plain && text.find_first_of("eE") != std::string_view::npos;
    differs = differs || has_exponent || token.notation >= Notation::real || text == "/" || text == "%";
  }
  return differs;
}

// Whether the text is a literal such as 1.0, 0.5f or "text", which is always passed on exactly as written.
bool is_typed_literal(std::string_view text) {
  if (text.starts_with('"')) return true;
  if (text.find_first_not_of("0123456789.eEfF+-") != std::string_view::npos) return false;
  return text.find('.') != std::string_view::npos || text.ends_with('f') || text.ends_with('F');
}

}  // namespace

Expr Binder::read_text(const Node& node, bool is_cpp) {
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
  // Leave the constant for C++ to evaluate. It gets parentheses, since a macro's text is pasted into other expressions.
  if (!uses_ours && is_cpp && means_more_to_cpp(node))
    return literal(expr.kind == Expr::Kind::literal ? text : "(" + text + ")", node.span);
  // Undeclared words are accepted only as branches of a conditional, so that a typo such as `tile * blok` is an error.
  const bool picks = expr.kind == Expr::Kind::conditional;
  bind(expr, {"", {}, {}, false, picks}, Reach::point);
  return expr;
}

}  // namespace runner
