#include "runner/expression/notation.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace runner {
namespace {

// Whether this is -x or +x. The parser turns -x into -1 * x, and the span of that factor is the sign.
bool is_signed_operand(const Expr& expr) {
  if (expr.kind != Expr::Kind::arithmetic) return false;
  return expr.operands[0].span.text() == "-" || expr.operands[0].span.text() == "+";
}

bool keeps_fractions(const Expr& expr) {
  if (expr.kind == Expr::Kind::call) return contains({"min", "max", "abs", "sqrt", "log2"}, expr.name);
  return expr.kind == Expr::Kind::arithmetic && expr.operators[0] != Operator::floor_divide &&
         expr.operators[0] <= Operator::power;
}

}  // namespace

Notation notation_of(const Expr& expr, Scope& scope, const std::function<Notation(const Expr&)>& of_name) {
  const auto of = [&](const Expr& operand) { return notation_of(operand, scope, of_name); };
  if (expr.kind == Expr::Kind::parameter || expr.kind == Expr::Kind::let) return of_name(expr);
  if (expr.kind == Expr::Kind::conditional)
    return of(expr.operands[evaluate_condition(expr.operands[1], scope).value_or(true) ? 0 : 2]);
  if (is_signed_operand(expr)) return of(expr.operands[1]);
  if (!keeps_fractions(expr)) return expr.notation;
  const bool has_float =
      std::ranges::any_of(expr.operands, [&](const Expr& part) { return of(part) == Notation::single; });
  return has_float ? Notation::single : Notation::plain;
}

std::string cpp_text(const Value& value, Notation notation) {
  const auto real = real_of(value);
  if (real && (notation == Notation::real || notation == Notation::single)) {
    std::string text = fmt::format("{}", *real);
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return notation == Notation::single ? text + 'f' : text;
  }
  const auto integer = integer_of(value);
  if (integer && notation >= Notation::u)
    return to_text(value) + integer_suffixes()[static_cast<size_t>(notation) - static_cast<size_t>(Notation::u)];
  if (integer >= 0 && notation == Notation::hexadecimal) return fmt::format("0x{:X}", integer.value_or(0));
  return to_text(canonical(value)) + (std::holds_alternative<Large>(value) ? "U" : "");
}

}  // namespace runner
