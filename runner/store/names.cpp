#include "runner/store/names.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <sqlite3.h>

namespace runner {
namespace {

bool is_fixed_column(const std::string& lower) {
  return contains(result_columns(), lower) ||
         contains({"gpu", "started_at", "driver", "git_commit", "case_name"}, lower);
}

void warn_of_keyword(const std::string& name, Span span, Diagnostics& diagnostics) {
  if (sqlite3_keyword_check(name.data(), static_cast<int>(name.size())) == 0) return;
  diagnostics.warning(span, fmt::format("'{0}' is an SQL keyword; in queries, write it as \"{0}\"", name));
}

void check_experiment_name(const Experiment& experiment, Diagnostics& diagnostics) {
  const Words tables{"runs",         "results", "samples",   "metrics",     "operations", "findings",
                     "expectations", "kernels", "telemetry", "acceptances", "sources"};
  const std::string lower = lowercase(experiment.name);
  // An experiment called `runner` would have the view runner_history.
  const std::string as_prefix = lower + "_";
  std::string_view reason;
  if (lower.ends_with("_history")) reason = "names that end in _history are reserved for its history views";
  if (as_prefix.starts_with("sqlite_") || as_prefix.starts_with("runner_"))
    reason = "names that start with sqlite_ or runner_ are reserved";
  if (contains(tables, lower)) reason = "it has a table of that name";
  if (reason.empty() && lower.find_first_of("0123456789") == 0) {
    return diagnostics.warning(
        experiment.name_span,
        fmt::format("'{0}' starts with a digit; in queries, write it as \"{0}\"", experiment.name));
  }
  if (reason.empty()) return warn_of_keyword(experiment.name, experiment.name_span, diagnostics);
  diagnostics.error(
      experiment.name_span,
      fmt::format("the store can't take the name '{}': {}; set another with 'name:'", experiment.name, reason));
}

}  // namespace

const Words& result_columns() {
  static const Words columns{"point_id",   "run_id",      "experiment",  "params",    "status",  "error",
                             "clock",      "cache",       "samples",     "median_us", "min_us",  "ci_low_us",
                             "ci_high_us", "stop_reason", "baseline_id", "speedup",   "overlap", "concurrency",
                             "ideal_us",   "same_as",     "predicted"};
  return columns;
}

const Words& yielding_result_columns() {
  static const Words columns{"state", "doubtful"};
  return columns;
}

std::string column_name(const std::string& parameter) {
  if (parameter == "case") return "case_name";
  // Only a `let` that --set has replaced can have such a name.
  return is_fixed_column(lowercase(parameter)) ? "let_" + parameter : parameter;
}

void check_names_for_store(const Experiment& experiment, Diagnostics& diagnostics) {
  constexpr size_t most_columns = 500;
  check_experiment_name(experiment, diagnostics);
  std::vector<std::pair<std::string, Span>> columns;
  for (const auto& [name, symbol] : experiment.symbols) {
    if (symbol.kind == Symbol::Kind::timer) columns.emplace_back(name + "_us", symbol.span);
    if (symbol.kind == Symbol::Kind::parameter || symbol.kind == Symbol::Kind::metric)
      columns.emplace_back(name, symbol.span);
  }
  std::ranges::sort(columns, {}, [](const auto& column) { return column.second.offset; });
  for (const ReplacedLet& let : experiment.replaced_lets) {
    const Parameter& parameter = experiment.parameters[let.parameter];
    columns.emplace_back(column_name(parameter.name), parameter.span);
  }
  if (columns.size() > most_columns) {
    diagnostics.error(columns[most_columns].second,
                      fmt::format("past the limit of {} parameters, metrics and marks together", most_columns));
  }
  std::map<std::string, std::string> taken;
  for (const auto& [name, span] : columns) {
    const auto [earlier, added] = taken.emplace(lowercase(name), name);
    if (!added) {
      diagnostics.error(span, fmt::format("the store can't take the name '{}': to SQL it is the same as '{}'", name,
                                          earlier->second));
    } else if (is_fixed_column(lowercase(name))) {
      diagnostics.error(span, fmt::format("the store can't take the name '{}': it has a column of that name", name));
    } else if (name != "case") {
      warn_of_keyword(name, span, diagnostics);
    }
  }
}

}  // namespace runner
