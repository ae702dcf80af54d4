#include "runner/expression/evaluate.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/expression/functions.hpp"
#include "runner/expression/operators.hpp"

namespace runner {
namespace {

using Kind = Expr::Kind;

// Bounds the recursion through operators and through names that refer to other names.
class DepthGuard {
 public:
  explicit DepthGuard(Span span) {
    if (depth() == deepest) {
      throw InputError(span,
                       fmt::format("expressions, with the names that they use, nest past the limit of {}", deepest));
    }
    ++depth();
  }
  DepthGuard(const DepthGuard&) = delete;
  DepthGuard& operator=(const DepthGuard&) = delete;
  ~DepthGuard() { --depth(); }

 private:
  static constexpr int deepest = 1000;
  static int& depth() {
    thread_local int value = 0;
    return value;
  }
};

// Combines conditions in three-valued logic. One operand equal to `decisive` (true for `or`, false for `and`) settles
// the result, even if another is Unknown.
class LogicFold {
 public:
  explicit LogicFold(bool decisive) : decisive_(decisive), result_(!decisive) {}

  bool settled_by(const Value& condition, Span span) {
    if (is_unknown(condition)) {
      result_ = Unknown{};
      return false;
    }
    if (require_boolean(condition, span) != decisive_) return false;
    result_ = decisive_;
    return true;
  }
  [[nodiscard]] const Value& result() const { return result_; }

 private:
  bool decisive_;
  Value result_;
};

Value logical(const Expr& expr, Scope& scope) {
  LogicFold fold(expr.kind == Kind::logical_or);
  for (const Expr& operand : expr.operands) {
    if (fold.settled_by(evaluate(operand, scope), operand.span)) break;
  }
  return fold.result();
}

Value comparison(const Expr& expr, Scope& scope) {
  LogicFold fold(false);
  Value left = evaluate(expr.operands[0], scope);
  for (size_t i = 0; i < expr.operators.size(); ++i) {
    Value right = evaluate(expr.operands[i + 1], scope);
    if (fold.settled_by(compare(expr.operators[i], left, right, expr.span), expr.span)) break;
    left = std::move(right);
  }
  return fold.result();
}

Value membership(const Expr& expr, Scope& scope) {
  LogicFold fold(true);
  const Value candidate = evaluate(expr.operands[0], scope);
  for (size_t i = 1; i < expr.operands.size(); ++i) {
    const Value member = evaluate(expr.operands[i], scope);
    if (fold.settled_by(compare(Operator::equal, candidate, member, expr.span), expr.span)) break;
  }
  return fold.result();
}

Value conditional(const Expr& expr, Scope& scope) {
  if (const auto holds = evaluate_condition(expr.operands[1], scope)) {
    return evaluate(expr.operands[*holds ? 0 : 2], scope);
  }
  evaluate(expr.operands[0], scope);
  evaluate(expr.operands[2], scope);
  return Unknown{};
}

Value shape(const Expr& expr, const std::vector<Value>& items) {
  if (items.empty() || items.size() > 3) throw InputError(expr.span, "a list here is a shape, of 1 to 3 numbers");
  Shape result;
  for (size_t i = 0; i < items.size(); ++i) {
    result.extents.at(result.rank++) = require_whole(items[i], expr.operands[i].span);
  }
  return result.rank == 1 ? Value(result.extents[0]) : result;
}

// Evaluates a call, a list or a subscript. The result is Unknown if any operand is.
Value compound(const Expr& expr, Scope& scope) {
  std::vector<Value> items;
  items.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands) items.push_back(evaluate(operand, scope));
  if (std::ranges::any_of(items, is_unknown)) return Unknown{};
  if (expr.kind == Kind::call) return functions()[expr.slot].apply(items, expr.span);
  if (expr.kind == Kind::list) return shape(expr, items);
  return Reference{require_word(items[0], expr.operands[0].span), require_whole(items[1], expr.operands[1].span), true};
}

}  // namespace

Value evaluate(const Expr& expr, Scope& scope) {
  const DepthGuard guard(expr.span);
  switch (expr.kind) {
    case Kind::absent:
    case Kind::literal: return expr.value;
    case Kind::arithmetic: {
      const Value left = evaluate(expr.operands[0], scope);
      return calculate(expr.operators[0], left, evaluate(expr.operands[1], scope), expr.span);
    }
    case Kind::comparison: return comparison(expr, scope);
    case Kind::member_of: return membership(expr, scope);
    case Kind::logical_and:
    case Kind::logical_or: return logical(expr, scope);
    case Kind::logical_not: {
      const auto holds = evaluate_condition(expr.operands[0], scope);
      return holds ? Value(!*holds) : Unknown{};
    }
    case Kind::conditional: return conditional(expr, scope);
    case Kind::call:
    case Kind::list:
    case Kind::subscript: return compound(expr, scope);
    default: return scope.resolve(expr);
  }
}

std::optional<bool> evaluate_condition(const Expr& expr, Scope& scope) {
  const Value value = evaluate(expr, scope);
  if (is_unknown(value)) return std::nullopt;
  return require_boolean(value, expr.span);
}

}  // namespace runner
