#include <cmath>

#include "runner/experiment/binder.hpp"
#include "runner/expression/evaluate.hpp"
#include "runner/expression/operators.hpp"
#include "tests/fuzz/targets.hpp"

namespace runner::fuzz {
namespace {

std::optional<Value> value_of_text(const std::string& text) {
  Experiment experiment;
  Diagnostics diagnostics;
  const LoadOptions options{{{"gpu.sms", 132}}, {}, {}, {}, {}};
  Binder binder(experiment, options, diagnostics);
  const Expr expr = binder.read(binder.add_option_source("fuzz", text), {"buffer", {"x", "pool"}, {}}, Reach::results);
  Scope nothing_measured;
  Value value;
  diagnostics.attempt([&] { value = evaluate(expr, nothing_measured); });
  if (!diagnostics.failed()) return value;
  ensure(diagnostics.render().starts_with("fuzz:"), "an error has a position");
  return std::nullopt;
}

}  // namespace

bool read_expression(const std::string& bytes) {
  const auto value = value_of_text(bytes);
  if (!value) return false;
  const auto number = real_of(*value);
  // The lowest and the highest whole number have no literal, as in C.
  if (!number || *value == Value(INT64_MIN) || integer_of(*value) > UINT64_MAX) return true;
  ensure(std::isfinite(*number), "a number is finite");
  const auto again = value_of_text(to_text(*value));
  ensure(again && compare(Operator::equal, *again, *value, {}) == Value(true), "a number reads back as it is shown");
  return true;
}

}  // namespace runner::fuzz
