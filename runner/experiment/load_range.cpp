// Expands a range such as {from: 1, to: 1024, times: 2} into the values of an axis.
#include <cmath>

#include <fmt/format.h>

#include "runner/experiment/sections.hpp"
#include "runner/expression/notation.hpp"

namespace runner {
namespace {

// Holds every 64-bit integer exactly, so one loop serves both whole and fractional ranges.
using Number = long double;

Number constant(const Expr& expr) {
  Scope constants;
  const Value value = evaluate(expr, constants);
  if (const auto whole = integer_of(value)) return static_cast<Number>(*whole);
  return require_number(value, expr.span);
}

// Fractions are rounded to 12 digits, so that the third step of 0.1 is 0.3 and counts as reaching `to: 0.3`.
Number tidied(Number value, bool whole, Number scale) {
  if (whole) return value;
  if (std::abs(value) < scale * 1e-12L) return 0;
  return std::strtod(fmt::format("{:.12g}", static_cast<double>(value)).c_str(), nullptr);
}

Value to_value(Number number) {
  if (std::trunc(number) == number && number > -0x1p63L && number < 0x1p64L)
    return integer_value(static_cast<Wide>(number)).value_or(Value());
  return static_cast<double>(number);
}

struct Range {
  Number from;
  Number to;
  Number by;
  bool multiplies;
};

std::vector<Value> values_of(const Range& range, Span span) {
  const auto [from, to, by, multiplies] = range;
  const bool whole = std::trunc(from) == from && std::trunc(by) == by;
  const Number end = tidied(to, whole, 0);
  const bool rising = multiplies ? (by > 1) == (from > 0) : by > 0;
  std::vector<Value> values;
  Number exact = from;
  while (true) {
    const bool is_whole = whole || (multiplies && std::trunc(exact) == exact);
    const Number value = tidied(exact, is_whole, multiplies ? 0 : std::abs(by));
    if (rising ? value > end : value < end) return values;
    if (!values.empty() && values.back() == to_value(value)) {
      throw InputError(span, fmt::format("this range's steps are too small to change {}", value));
    }
    values.push_back(to_value(value));
    exact = multiplies ? exact * by : from + by * values.size();
  }
}

}  // namespace

void load_range(Binder& binder, const Node& node, Parameter& parameter) {
  const Fields fields(&node, "a range", keys_of("range"), binder.diagnostics());
  fields.forbid_together("step", "times");
  const bool multiplies = fields.find("times") != nullptr;
  const Expr first = binder.read(&fields.require("from"), {}, Reach::constants);
  const Expr last = binder.read(&fields.require("to"), {}, Reach::constants);
  const Expr stride = binder.read(fields.find(multiplies ? "times" : "step"), {}, Reach::constants);
  parameter.unit = std::max(first.unit, last.unit);

  const Number from = constant(first);
  const Number to = constant(last);
  const Number by = stride ? constant(stride) : 1;
  const bool endless = multiplies ? by == 1 || by <= 0 || from == 0 || (by < 1 && to * from <= 0) : by == 0;
  if (endless) {
    throw InputError(stride.span, fmt::format("an endless range: {} {} never takes {} to {}",
                                              multiplies ? "multiplying by" : "adding", by, from, to));
  }
  const Number strides = multiplies ? std::log(to / from) / std::log(by) : (to - from) / by;
  if (std::isnan(strides) || strides < 0) {
    throw InputError(node.span, fmt::format("no points: this range moves from {} away from {}", from, to));
  }
  if (strides >= most_axis_values) {
    throw LimitError(node.span, fmt::format("this range has {:.8g} values, past the limit of {} on an axis",
                                            static_cast<double>(std::floor(strides) + 1), most_axis_values));
  }
  parameter.values = values_of({from, to, by, multiplies}, node.span);
  Scope constants;
  const Notation notation = std::max({notation_of(first, constants), notation_of(last, constants),
                                      multiplies ? Notation::plain : notation_of(stride, constants)});
  for (size_t row = 0; notation != Notation::plain && row < parameter.values.size(); ++row)
    parameter.notations[row] = notation;
}

}  // namespace runner
