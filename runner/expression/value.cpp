#include "runner/expression/value.hpp"

#include <cmath>

#include <fmt/format.h>

#include "runner/support/overloaded.hpp"
#include "runner/support/text.hpp"

namespace runner {
namespace {

constexpr Wide first_large = Wide{1} << 63;

[[noreturn]] void refuse(const Value& value, Span span, std::string_view expected) {
  if (is_unknown(value)) throw AlreadyReported();
  throw InputError(span, fmt::format("expected {}, but this is {}", expected, describe(value)));
}

}  // namespace

std::optional<Wide> integer_of(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return *whole;
  if (const auto* large = std::get_if<Large>(&value)) return first_large + large->excess;
  return std::nullopt;
}

std::optional<Value> integer_value(Wide number) {
  if (number < -first_large || number > 2 * first_large) return std::nullopt;
  if (number < first_large) return static_cast<int64_t>(number);
  return Large{static_cast<uint64_t>(number - first_large)};
}

std::optional<double> real_of(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* large = std::get_if<Large>(&value)) return static_cast<double>(first_large + large->excess);
  return std::nullopt;
}

std::optional<int64_t> whole_of(const Value& value) {
  if (const auto* whole = std::get_if<int64_t>(&value)) return *whole;
  const auto* real = std::get_if<double>(&value);
  if (real != nullptr && std::trunc(*real) == *real && std::abs(*real) <= 0x1p53) return static_cast<int64_t>(*real);
  return std::nullopt;
}

std::optional<bool> boolean_word(std::string_view word) {
  const std::string lower = lowercase(word);
  if (lower == "true" || lower == "yes" || lower == "on") return true;
  if (lower == "false" || lower == "no" || lower == "off") return false;
  return std::nullopt;
}

Value canonical(Value value) {
  if (const auto whole = whole_of(value)) return *whole;
  return value;
}

std::string to_text(const Value& value) {
  return std::visit(Overloaded{[](Unknown) { return std::string("unknown"); },
                               [](Large large) { return fmt::format("{}", first_large + large.excess); },
                               [](const Shape& shape) {
                                 return fmt::format(
                                     "{}", fmt::join(shape.extents.begin(), shape.extents.begin() + shape.rank, "x"));
                               },
                               [](const Reference& reference) {
                                 if (reference.subscript)
                                   return fmt::format("{}[{}]", reference.name, reference.number);
                                 return fmt::format("{} + {}", reference.name, reference.number);
                               },
                               [](const auto& plain) { return fmt::format("{}", plain); }},
                    value);
}

std::string describe(const Value& value) {
  const std::string text = to_text(value);
  if (real_of(value)) return "the number " + text;
  if (std::holds_alternative<bool>(value)) return "the boolean " + text;
  if (std::holds_alternative<Shape>(value)) return "the shape " + text;
  return fmt::format("{}'{}'", std::holds_alternative<std::string>(value) ? "the word " : "", text);
}

double require_number(const Value& value, Span span) {
  if (const auto real = real_of(value)) return *real;
  refuse(value, span, "a number");
}

int64_t require_whole(const Value& value, Span span) {
  if (const auto whole = whole_of(value)) return *whole;
  const auto real = real_of(value);
  if (!real) refuse(value, span, "a whole number");
  if (std::holds_alternative<Large>(value))
    throw InputError(span, fmt::format("{} is too large here; the limit is {}", to_text(value), INT64_MAX));
  if (std::abs(*real) > 0x1p53) throw InputError(span, fmt::format("{} is too large for an exact whole number", *real));
  throw InputError(span, fmt::format("{} isn't a whole number; divide with // or ceil_div(a, b) to round", *real));
}

Wide require_wide(const Value& value, Span span) {
  const auto integer = integer_of(value);
  return integer ? *integer : require_whole(value, span);
}

bool require_boolean(const Value& value, Span span) {
  if (const auto* boolean = std::get_if<bool>(&value)) return *boolean;
  if (const auto* word = std::get_if<std::string>(&value)) {
    if (const auto meaning = boolean_word(*word)) return *meaning;
  }
  refuse(value, span, "true or false");
}

std::string require_word(const Value& value, Span span) {
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  refuse(value, span, "a word");
}

Shape require_shape(const Value& value, Span span) {
  if (const auto* shape = std::get_if<Shape>(&value)) return *shape;
  return {{require_whole(value, span), 1, 1}, 1};
}

Reference require_reference(const Value& value, Span span, std::string_view noun) {
  if (const auto* word = std::get_if<std::string>(&value)) return {*word};
  if (const auto* reference = std::get_if<Reference>(&value)) return *reference;
  refuse(value, span, noun);
}

}  // namespace runner
