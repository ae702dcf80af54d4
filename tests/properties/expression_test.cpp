// A random tree is written with only the parentheses that Python would need, and worked out here in 128 bits.
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "runner/experiment/binder.hpp"
#include "runner/expression/evaluate.hpp"
#include "tests/properties/property.hpp"

namespace runner::test::expressions {
namespace {

enum Binding : uint8_t {
  choice,
  either,
  both,
  negation,
  relation,
  bit_or,
  bit_and,
  shift,
  sum,
  product,
  sign,
  power,
  atom
};

struct Term {
  std::string text;
  Binding binding = atom;
  std::optional<Wide> value;  // nothing for an error; 0 or 1 for a condition

  [[nodiscard]] std::string within(int least) const { return binding >= least ? text : "(" + text + ")"; }
};

std::optional<Wide> in_64_bits(std::optional<Wide> value) {
  return value >= INT64_MIN && value <= Wide{1} << 64 ? value : std::nullopt;
}

std::optional<Wide> rounded_down(Wide a, Wide b) {
  if (b == 0) return std::nullopt;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

std::optional<Wide> product_of(Wide a, Wide b) {
  return __builtin_mul_overflow(a, b, &a) ? std::nullopt : in_64_bits(a);
}

std::optional<Wide> times_repeatedly(std::optional<Wide> value, Wide factor, Wide count) {
  for (; count > 0 && value; --count) value = product_of(*value, factor);
  return value;
}

struct Rule {
  const char* pattern;
  Binding binding;
  std::optional<Wide> (*apply)(Wide, Wide);
};
using Answer = std::optional<Wide>;

constexpr std::array<Rule, 12> number_rules{{
    {"{} + {}", sum, [](Wide a, Wide b) -> Answer { return a + b; }},
    {"{} - {}", sum, [](Wide a, Wide b) -> Answer { return a - b; }},
    {"{}*{}", product, product_of},
    {"{} // {}", product, rounded_down},
    {"{} % {}", product, [](Wide a, Wide b) { return b == 0 ? Answer() : a - b * rounded_down(a, b).value_or(0); }},
    {"{} & {}", bit_and, [](Wide a, Wide b) -> Answer { return a & b; }},
    {"{} | {}", bit_or, [](Wide a, Wide b) -> Answer { return a | b; }},
    {"{} << {}", shift,
     [](Wide a, Wide b) { return b < 0 ? Answer() : times_repeatedly(a, 2, std::min<Wide>(b, 66)); }},
    {"{} >> {}", shift, [](Wide a, Wide b) { return b < 0 ? Answer() : a >> std::min<Wide>(b, 100); }},
    {"min({}, {})", atom, [](Wide a, Wide b) -> Answer { return std::min(a, b); }},
    {"max({}, {})", atom, [](Wide a, Wide b) -> Answer { return std::max(a, b); }},
    {"ceil_div({}, {})", atom, [](Wide a, Wide b) { return b == 0 ? Answer() : -rounded_down(-a, b).value_or(0); }},
}};

Term any_literal() {
  constexpr std::array<std::pair<const char*, Wide>, 11> spellings{{{"1e3", 1000},
                                                                    {"1_024", 1024},
                                                                    {"0xFF", 255},
                                                                    {"3 KB", 3000},
                                                                    {"2gib", 2LL << 30},
                                                                    {"gpu.sms", 132},
                                                                    {"63", 63},
                                                                    {"9007199254740993", (1LL << 53) + 1},
                                                                    {"0x4000_0000_0000_0000", 1LL << 62},
                                                                    {"9223372036854775807", INT64_MAX},
                                                                    {"0xFFFFFFFFFFFFFFFF", UINT64_MAX}}};
  if (pick(0, 2) == 2) {
    const auto [text, value] = pick_from(spellings);
    return {text, atom, value};
  }
  const int value = pick(0, 9);
  return {std::to_string(value), atom, value};
}

Term any_power_of(const Term& a) {
  const int low = pick(0, 3);
  const bool tower = pick(0, 1) == 1;
  return {fmt::format("{}**{}{}", a.within(atom), low, tower ? "^2" : ""), power,
          a.value ? times_repeatedly(1, *a.value, tower ? low * low : low) : std::nullopt};
}

Term any_condition(int depth);

Term any_number(int depth) {
  const int kind = depth == 0 ? 0 : pick(0, 11);
  if (kind == 0) return any_literal();
  const Term a = any_number(depth - 1);
  const auto from_a = [&](Wide value) { return a.value ? in_64_bits(value) : std::nullopt; };
  const Wide x = a.value.value_or(0);
  if (kind <= 2) return {"-" + a.within(sign), sign, from_a(-x)};
  if (kind == 3) return {"abs(" + a.text + ")", atom, from_a(x < 0 ? -x : x)};
  if (kind == 4) return any_power_of(a);
  const Term b = any_number(depth - 1);
  if (kind == 5) {
    const Term condition = any_condition(depth - 1);
    return {fmt::format("{} if {} else {}", a.within(either), condition.within(either), b.text), choice,
            condition.value ? (condition.value == 1 ? a : b).value : std::nullopt};
  }
  const Rule rule = pick_from(number_rules);
  const bool is_call = rule.binding == atom;
  return {fmt::format(fmt::runtime(rule.pattern), is_call ? a.text : a.within(rule.binding),
                      is_call ? b.text : b.within(rule.binding + 1)),
          rule.binding, a.value && b.value ? in_64_bits(rule.apply(x, *b.value)) : std::nullopt};
}

Term any_comparison(int depth) {
  constexpr std::array<const char*, 6> symbols{"<", "<=", "==", "!=", ">=", ">"};
  Term left = any_number(depth);
  Term chain{left.within(bit_or), relation, left.value ? Answer(1) : std::nullopt};
  for (int links = pick(1, 2); links > 0; --links) {
    const Term right = any_number(depth);
    const auto which = static_cast<size_t>(pick(0, 5));
    const Answer a = left.value;
    const Answer b = right.value;
    const std::array holds{a < b, a <= b, a == b, a != b, a >= b, a > b};
    // Between two comparisons, `&` and `|` are refused without parentheses.
    chain.text += fmt::format(" {} {}", symbols.at(which), right.within(links > 1 ? shift : bit_or));
    if (chain.value == 1) chain.value = b ? Answer(holds.at(which)) : std::nullopt;
    left = right;
  }
  return chain;
}

Term any_condition(int depth) {
  const int kind = depth == 0 ? 0 : pick(0, 3);
  if (kind == 0) return any_comparison(depth);
  const Term a = any_condition(depth - 1);
  if (kind == 1) return {"not " + a.within(negation), negation, a.value ? Answer(1 - *a.value) : std::nullopt};
  const Term b = any_condition(depth - 1);
  if (kind == 2) return {a.within(both) + " and " + b.within(negation), both, a.value == 1 ? b.value : a.value};
  return {a.within(either) + " or " + b.within(both), either, a.value == 0 ? b.value : a.value};
}

std::string evaluated(const std::string& text) {
  RC_LOG(text);
  Experiment experiment;
  Diagnostics diagnostics;
  const LoadOptions options{{{"gpu.sms", 132}}, {}, {}, {}, {}};
  Binder binder(experiment, options, diagnostics);
  const Expr expr = binder.read(binder.add_option_source("e", text), {}, Reach::constants);
  if (diagnostics.failed()) return diagnostics.render();
  Scope constants;
  try {
    return to_text(evaluate(expr, constants));
  } catch (const InputError&) {
    return "error";
  }
}

TEST_CASE("whole numbers are exact or an error") {
  check_property(2000, [] {
    const Term term = any_number(pick(1, 3));
    RC_ASSERT(evaluated(term.text) == (term.value ? fmt::format("{}", *term.value) : "error"));
  });
}

TEST_CASE("conditions bind as in Python and stop at what settles them") {
  check_property(500, [] {
    const Term term = any_condition(2);
    RC_ASSERT(evaluated(term.text) == (term.value ? fmt::format("{}", term.value == 1) : "error"));
  });
}

TEST_CASE("a quotient is never truncated and floor and ceil round it as the whole divisions do") {
  check_property(200, [] {
    const int a = pick(-1'000'000, 1'000'000);
    const int b = pick(1, 20) * (pick(0, 1) == 0 ? 1 : -1);
    const std::string quotient = fmt::format("{} / {}", a, b);
    RC_ASSERT(std::stod(evaluated(quotient)) == 1.0 * a / b);
    RC_ASSERT(evaluated("floor(" + quotient + ")") == evaluated(fmt::format("{} // {}", a, b)));
    RC_ASSERT(evaluated("ceil(" + quotient + ")") == evaluated(fmt::format("ceil_div({}, {})", a, b)));
  });
}

TEST_CASE("a number with a point and a unit is the whole number that it spells") {
  check_property(200, [] {
    const int thousandths = pick(0, 99'999);
    const int prefix = pick(0, 3);
    const std::string text = fmt::format("{}.{:03}{}B", thousandths / 1000, thousandths % 1000, "KMGT"[prefix]);
    RC_ASSERT(std::stod(evaluated(text)) == thousandths * std::pow(1000, prefix));
  });
}

}  // namespace
}  // namespace runner::test::expressions
