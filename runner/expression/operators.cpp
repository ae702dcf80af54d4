#include "runner/expression/operators.hpp"

#include <cmath>
#include <compare>

#include <fmt/format.h>

namespace runner {
namespace {

// A fill's expression reaches the worker without its text.
std::string subject(Span span) { return span.source != nullptr ? fmt::format("'{}'", span.text()) : "the expression"; }

struct Overflow : std::exception {};

int64_t exact_sum(int64_t a, int64_t b) {
  if (__builtin_add_overflow(a, b, &a)) throw Overflow();
  return a;
}

int64_t exact_difference(int64_t a, int64_t b) {
  if (__builtin_sub_overflow(a, b, &a)) throw Overflow();
  return a;
}

int64_t exact_product(int64_t a, int64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) throw Overflow();
  return a;
}

int64_t exact_power(int64_t base, int64_t exponent) {
  int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = exact_product(result, base);
    if (exponent > 1) base = exact_product(base, base);
  }
  return result;
}

// The remainder takes the divisor's sign, as in Python.
template <class Number>
Number floored(Number remainder, Number divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

double calculate_reals(Operator meaning, double a, double b) {
  switch (meaning) {
    case Operator::add: return a + b;
    case Operator::subtract: return a - b;
    case Operator::multiply: return a * b;
    case Operator::divide: return a / b;
    case Operator::floor_divide: return std::round((a - floored(std::fmod(a, b), b)) / b);
    case Operator::modulo: return floored(std::fmod(a, b), b);
    default: return std::pow(a, b);
  }
}

Value divide_wholes(Operator meaning, int64_t a, int64_t b) {
  // The hardware traps on the lowest integer divided by -1.
  if (b == -1) return meaning == Operator::modulo ? 0 : exact_difference(0, a);
  const int64_t remainder = floored(a % b, b);
  if (meaning == Operator::modulo) return remainder;
  if (meaning == Operator::divide && remainder != 0) return static_cast<double>(a) / static_cast<double>(b);
  return a / b - (remainder != a % b ? 1 : 0);
}

Value calculate_wholes(Operator meaning, int64_t a, int64_t b) {
  switch (meaning) {
    case Operator::add: return exact_sum(a, b);
    case Operator::subtract: return exact_difference(a, b);
    case Operator::multiply: return exact_product(a, b);
    case Operator::power:
      return b >= 0 ? Value(exact_power(a, b)) : std::pow(static_cast<double>(a), static_cast<double>(b));
    default: return divide_wholes(meaning, a, b);
  }
}

int64_t calculate_bits(Operator meaning, int64_t a, int64_t b, Span span) {
  if (meaning == Operator::bit_and) return a & b;
  if (meaning == Operator::bit_or) return a | b;
  if (b < 0) throw InputError(span, fmt::format("can't shift by {}, which is negative", b));
  if (meaning == Operator::shift_right) return a >> std::min<int64_t>(b, 63);
  return a == 0 ? 0 : exact_product(a, exact_power(2, b));
}

bool names_a_buffer(const Value& value) {
  const auto* reference = std::get_if<Reference>(&value);
  return reference != nullptr ? !reference->subscript : std::holds_alternative<std::string>(value);
}

Value moved(const Value& buffer, int64_t elements, Span span) {
  Reference reference = require_reference(buffer, span, "a buffer");
  reference.number = exact_sum(reference.number, elements);
  return reference;
}

Value calculate_known(Operator meaning, const Value& left, const Value& right, Span span) {
  if (meaning == Operator::add || meaning == Operator::subtract) {
    const int64_t sign = meaning == Operator::add ? 1 : -1;
    if (names_a_buffer(left)) return moved(left, exact_product(sign, require_whole(right, span)), span);
    if (names_a_buffer(right) && sign == 1) return moved(right, require_whole(left, span), span);
  }
  if (meaning == Operator::bit_and || meaning == Operator::bit_or || meaning == Operator::shift_left ||
      meaning == Operator::shift_right) {
    return calculate_bits(meaning, require_whole(left, span), require_whole(right, span), span);
  }
  const double a = require_number(left, span);
  const double b = require_number(right, span);
  const bool divides = meaning == Operator::divide || meaning == Operator::floor_divide || meaning == Operator::modulo;
  if (divides && b == 0) throw InputError(span, fmt::format("{} is divided by zero", to_text(left)));

  const bool wholes = std::holds_alternative<int64_t>(left) && std::holds_alternative<int64_t>(right);
  Value result = wholes ? calculate_wholes(meaning, std::get<int64_t>(left), std::get<int64_t>(right))
                        : calculate_reals(meaning, a, b);
  if (!std::isfinite(require_number(result, span))) {
    throw InputError(span, fmt::format("{} has no finite value, from {} and {}", subject(span), a, b));
  }
  return result;
}

// A long double holds every int64_t and every double exactly.
long double widened(const Value& value, Span span) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<long double>(*whole);
  return require_number(value, span);
}

bool equal(const Value& left, const Value& right, Span span) {
  if (real_of(left) && real_of(right)) return widened(left, span) == widened(right, span);
  if (left.index() == right.index()) return left == right;
  if (std::holds_alternative<bool>(left) || std::holds_alternative<bool>(right)) {
    return require_boolean(left, span) == require_boolean(right, span);
  }
  // A shape equals the text it is stored as: grid == '126x256'.
  return (std::holds_alternative<Shape>(left) || std::holds_alternative<Shape>(right)) &&
         to_text(left) == to_text(right);
}

}  // namespace

Value calculate(Operator meaning, const Value& left, const Value& right, Span span) {
  if (is_unknown(left) || is_unknown(right)) return Unknown{};
  try {
    return calculate_known(meaning, left, right, span);
  } catch (const Overflow&) {
    throw InputError(span,
                     fmt::format("{} overflows 64 bits, from {} and {}", subject(span), to_text(left), to_text(right)));
  }
}

Value compare(Operator meaning, const Value& left, const Value& right, Span span) {
  if (is_unknown(left) || is_unknown(right)) return Unknown{};
  if (meaning == Operator::equal) return equal(left, right, span);
  if (meaning == Operator::not_equal) return !equal(left, right, span);
  const std::partial_ordering order = widened(left, span) <=> widened(right, span);
  switch (meaning) {
    case Operator::less: return std::is_lt(order);
    case Operator::less_equal: return std::is_lteq(order);
    case Operator::greater: return std::is_gt(order);
    default: return std::is_gteq(order);
  }
}

}  // namespace runner
