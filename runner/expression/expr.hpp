// The syntax tree of an expression. The parser leaves names open; binding replaces them with slots, so that
// evaluating an expression for a million points never searches for a name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/expression/value.hpp"

namespace runner {

enum class Operator : uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
};

// How a number was written. Tables show a parameter the same way.
enum class Unit : uint8_t { none, bytes, seconds };

// The form of a literal, which in C++ decides its type: 2, 0x2, 2.0, 2.0f or 2u. It matters only where a number goes
// into the user's code as text.
enum class Notation : uint8_t { plain, hexadecimal, real, single, u, l, ul, ll, ull };

// Those of Notation::u and the rest.
inline const std::vector<std::string>& integer_suffixes() {
  static const std::vector<std::string> suffixes{"u", "l", "ul", "ll", "ull"};
  return suffixes;
}

struct Expr {
  enum class Kind : uint8_t {
    absent,  // the key wasn't given
    literal,
    name,
    parameter,
    let,
    loop_variable,
    metric,
    result,      // something measured, found by `name`
    arithmetic,  // operands[0] operators[0] operands[1]
    comparison,  // a chain: a < b <= c
    logical_and,
    logical_or,
    logical_not,
    conditional,  // operands[0] if operands[1] else operands[2]
    member_of,    // operands[0] in [operands[1], ...]
    list,
    subscript,
    call,
    named_argument,  // name=operands[0]
    at,              // operands[0] at the point that the named arguments select
  };

  Kind kind = Kind::absent;
  Span span;
  Value value;
  std::string name;
  size_t slot = 0;
  Unit unit = Unit::none;
  Notation notation = Notation::plain;
  std::vector<Operator> operators;
  std::vector<Expr> operands;

  explicit operator bool() const { return kind != Kind::absent; }
};

inline Expr make_expr(Expr::Kind kind, Span span) {
  Expr expr;
  expr.kind = kind;
  expr.span = span;
  return expr;
}

inline Expr literal(Value value, Span span) {
  Expr expr = make_expr(Expr::Kind::literal, span);
  expr.value = std::move(value);
  return expr;
}

}  // namespace runner
