#include "runner/run/derive.hpp"

#include <fmt/format.h>

#include "runner/space/point_scope.hpp"

namespace runner {
namespace {

// Lists the values that a condition compares, such as "speedup = 1.02", for an expectation's detail.
void list_compared(const Expr& expr, Scope& scope, Words& values) {
  const bool compares = expr.kind == Expr::Kind::comparison || expr.kind == Expr::Kind::member_of;
  for (const Expr& operand : expr.operands) {
    if (!compares) {
      if (expr.kind != Expr::Kind::at) list_compared(operand, scope, values);
      continue;
    }
    try {
      const Value value = evaluate(operand, scope);
      const auto* real = std::get_if<double>(&value);
      if (operand.kind == Expr::Kind::literal) continue;
      values.push_back(
          fmt::format("{} = {}", operand.span.text(), real != nullptr ? fmt::format("{:.4g}", *real) : to_text(value)));
    } catch (const InputError&) {
      continue;  // it is in a branch that the condition didn't take
    }
  }
}

class Deriver {
 public:
  Deriver(const Sweep& sweep, const std::vector<Outcome>& outcomes, RunWriter& writer, Diagnostics& diagnostics)
      : sweep_(sweep),
        experiment_(*sweep.experiment),
        outcomes_(outcomes),
        results_(sweep, [&](uint32_t position) -> const Outcome& { return outcome_at(outcomes, position); }),
        writer_(writer),
        diagnostics_(diagnostics),
        tried_(experiment_.expectations.size()) {}

  void run(bool predicted) {
    for (uint32_t position = 0; position < outcomes_.size(); ++position) {
      if (outcomes_[position].point_id == 0) continue;
      PointScope scope(sweep_.space, sweep_.points[position].index, &results_);
      write_baseline(position);
      if (outcomes_[position].status == Status::ok) write_metrics(position, scope);
      for (size_t number = 0; number < tried_.size() && !predicted; ++number) try_expectation(number, position, scope);
    }
    for (size_t number = 0; number < tried_.size(); ++number) {
      if (tried_[number]) continue;
      write_expectation(number, std::nullopt, "not_evaluated",
                        predicted ? "the run is a prediction" : "no point of this run matches");
    }
  }

 private:
  void write_baseline(uint32_t position) {
    const auto baseline = sweep_.points[position].baseline;
    if (!baseline || outcomes_[*baseline].point_id == 0) return;
    writer_.set_baseline(outcomes_[position].point_id, outcomes_[*baseline].point_id, results_.speedup(position));
  }

  void write_metrics(uint32_t position, PointScope& scope) {
    for (size_t slot = 0; slot < experiment_.metrics.size(); ++slot) {
      const Definition& metric = experiment_.metrics[slot];
      try {
        const Value value = scope.metric(slot);
        if (is_unknown(value)) continue;
        const auto* boolean = std::get_if<bool>(&value);
        writer_.add_metric(
            outcomes_[position].point_id, metric.name,
            boolean != nullptr ? static_cast<double>(*boolean) : require_number(value, metric.value.span));
      } catch (const InputError& error) {
        diagnostics_.warning(error.span,
                             fmt::format("'{}' has no value: {}{}", metric.name, error.what(), scope.context()));
      }
    }
  }

  void try_expectation(size_t number, uint32_t position, PointScope& scope) {
    const Expectation& expectation = experiment_.expectations[number];
    const Outcome& outcome = outcomes_[position];
    try {
      const auto applies = expectation.condition ? evaluate_condition(expectation.condition, scope) : true;
      if (applies && !*applies) return;
      const auto holds = applies ? evaluate_condition(expectation.that, scope) : std::nullopt;
      if (!holds) {
        return write_expectation(
            number, outcome.point_id, "not_evaluated",
            outcome.status == Status::ok ? "a value that it needs is missing" : "the point has no time");
      }
      Words values;
      list_compared(expectation.that, scope, values);
      write_expectation(number, outcome.point_id, *holds ? "held" : "failed", joined(values));
    } catch (const InputError& error) {
      // This counts as `failed`. As `not_evaluated`, a broken expectation would pass every night.
      write_expectation(number, outcome.point_id, "failed", error.what());
    }
  }

  void write_expectation(size_t number, std::optional<int64_t> point_id, const char* outcome,
                         const std::string& detail) {
    const Expectation& expectation = experiment_.expectations[number];
    writer_.add_expectation({point_id, static_cast<int64_t>(number) + 1, expectation.that.span.line(),
                             expectation.that_text, expectation.condition_text, outcome, detail});
    tried_[number] = true;
  }

  const Sweep& sweep_;
  const Experiment& experiment_;
  const std::vector<Outcome>& outcomes_;
  MeasuredResults results_;
  RunWriter& writer_;
  Diagnostics& diagnostics_;
  std::vector<bool> tried_;
};

}  // namespace

void derive(const Sweep& sweep, const std::vector<Outcome>& outcomes, bool predicted, RunWriter& writer,
            Diagnostics& diagnostics) {
  Deriver(sweep, outcomes, writer, diagnostics).run(predicted);
}

}  // namespace runner
