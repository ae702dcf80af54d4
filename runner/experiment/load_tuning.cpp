// Loads the sections that pick a winner: `best` and `search`.
#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "runner/experiment/sections.hpp"
#include "runner/experiment/uses.hpp"
#include "runner/expression/evaluate.hpp"

namespace runner {
namespace {

size_t axis_named(const Experiment& experiment, const Node& node) {
  const std::string& name = text_of(node, "the name of an axis");
  if (const Symbol* parameter = experiment.find(name, Symbol::Kind::parameter))
    return experiment.parameters[parameter->slot].axis;
  if (const Symbol* lockstep = experiment.find(name, Symbol::Kind::lockstep_axis)) return lockstep->slot;
  const std::string advice = name.find(',') != std::string::npos
                                 ? fmt::format("; write several as a list: [{}]", name)
                                 : suggestion_or_choices(name, experiment.names_of(Symbol::Kind::parameter));
  throw InputError(node.span, fmt::format("no such axis: '{}'{}", name, advice));
}

std::vector<size_t> load_axes(Binder& binder, const Node* list, const std::vector<size_t>& under_over) {
  std::set<size_t> axes;
  for (const Node* item : items_of(list)) {
    binder.diagnostics().attempt([&] {
      const size_t axis = axis_named(binder.experiment(), *item);
      if (std::ranges::binary_search(under_over, axis))
        throw InputError(item->span, fmt::format("the axis of '{}' is under 'over' already", item->text));
      axes.insert(axis);
    });
  }
  return {axes.begin(), axes.end()};
}

BestDeclaration load_best(Binder& binder, const Node& node) {
  Experiment& experiment = binder.experiment();
  const Fields fields(&node, "'best'", keys_of("best"), binder.diagnostics());
  fields.forbid_together("minimize", "maximize");
  const Node& over = fields.require("over");
  if (items_of(&over).empty()) throw InputError(over.span, "'over' needs the axes to choose among");

  BestDeclaration best;
  best.span = over.span;
  best.over = load_axes(binder, &over, {});
  best.across = load_axes(binder, fields.find("across"), best.over);
  for (const size_t axis : best.over) experiment.parameters[experiment.axes[axis].parameters[0]].referred_to = true;

  best.maximizes = fields.find("maximize") != nullptr;
  if (const Node* objective = fields.find(best.maximizes ? "maximize" : "minimize")) {
    if (objective->kind == Node::Kind::list)
      throw InputError(objective->span,
                       "'best' has one objective; combine several in one expression, or limit the others with 'if'");
    best.objective = binder.read(objective, {}, Reach::results);
    best.objective_text = trimmed(objective->text);
  } else {
    // Bound by hand, since the user may have a parameter called `time`.
    best.objective = make_expr(Expr::Kind::result, over.span);
    best.objective.name = best.objective_text = "time";
  }
  best.condition = binder.read(fields.find("if"), {}, Reach::results);
  // As under `where`, all the conditions of a list must hold.
  if (best.condition.kind == Expr::Kind::list) best.condition.kind = Expr::Kind::logical_and;
  return best;
}

SearchDeclaration load_search(Binder& binder, const Node& node) {
  const Fields fields(&node, "'search'", keys_of("search"), binder.diagnostics());
  SearchDeclaration search;
  Scope constants;
  if (const Expr points = binder.read(fields.find("max_points"), {}, Reach::constants)) {
    search.max_points = require_whole(evaluate(points, constants), points.span);
    if (search.max_points < 1) throw InputError(points.span, "'max_points' must be at least 1");
  }
  if (const Expr time = binder.read(fields.find("max_time"), {}, Reach::constants)) {
    search.max_time_s = require_number(evaluate(time, constants), time.span);
    if (search.max_time_s <= 0) throw InputError(time.span, "'max_time' must be more than 0");
  }
  if (search.max_points || search.max_time_s || binder.options().max_points) return search;
  if (!node.entries.empty()) throw AlreadyReported();
  throw InputError(node.span, "'search' needs a limit: 'max_points', 'max_time' or both");
}

// Points are traced long after they are measured, so a search can't steer by what the trace gives.
void refuse_traced_results(const Experiment& experiment, const Expr& root) {
  for_each_use(experiment, root, [](const Expr& expr) {
    if (expr.kind != Expr::Kind::result || (expr.name != "overlap" && expr.name != "concurrency")) return;
    throw InputError(expr.span, fmt::format("a search can't aim at '{}', which only the trace gives; aim at the time, "
                                            "or leave out 'search' to measure every point",
                                            expr.name));
  });
}

}  // namespace

void load_tuning(Binder& binder, const Fields& file) {
  Experiment& experiment = binder.experiment();
  const LoadOptions& options = binder.options();
  const Node* best = file.find("best");
  const Node* search = file.find("search");
  if (best != nullptr) binder.diagnostics().attempt([&] { experiment.best = load_best(binder, *best); });
  if (search == nullptr && !options.max_points) return;
  binder.diagnostics().attempt([&] {
    if (best == nullptr && search != nullptr)
      throw InputError(search->span, "'search' needs 'best', which says what to look for: best: {over: [AXES]}");
    if (best == nullptr)
      throw InputError(experiment.name_span, "--max-points limits a search, but this file has no 'best' to look for");
    SearchDeclaration limits = search != nullptr ? load_search(binder, *search) : SearchDeclaration();
    if (options.max_points) limits.max_points = options.max_points;
    if (!experiment.best || options.lists_points) return;
    refuse_traced_results(experiment, experiment.best->objective);
    refuse_traced_results(experiment, experiment.best->condition);
    experiment.search = limits;
    experiment.filtered = true;
  });
}

}  // namespace runner
