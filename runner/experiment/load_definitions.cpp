// Loads `let` and `metrics`: named expressions that may refer to each other in any order, but not in a cycle.
#include <algorithm>

#include <fmt/format.h>

#include "runner/experiment/sections.hpp"
#include "runner/expression/evaluate.hpp"
#include "runner/plan/vocabulary.hpp"

namespace runner {
namespace {

constexpr size_t most_definitions = 1000;

// Reports each cycle among the definitions from `first` on, and breaks it by making one of them Unknown.
class CycleFinder {
 public:
  CycleFinder(std::vector<Definition>& definitions, size_t first, Expr::Kind reference, Diagnostics& diagnostics)
      : definitions_(definitions), reference_(reference), diagnostics_(diagnostics) {
    uses_.resize(definitions.size());
    done_.resize(definitions.size());
    for (size_t slot = first; slot < definitions.size(); ++slot) collect(definitions[slot].value, uses_[slot]);
    for (size_t slot = first; slot < definitions.size(); ++slot) visit(slot);
  }

 private:
  void collect(const Expr& expr, std::vector<size_t>& uses) const {
    if (expr.kind == reference_) uses.push_back(expr.slot);
    for (const Expr& operand : expr.operands) collect(operand, uses);
  }

  void visit(size_t slot) {
    if (done_[slot]) return;
    if (const auto start = std::ranges::find(path_, slot); start != path_.end()) {
      Words names;
      for (auto step = start; step != path_.end(); ++step) names.push_back(definitions_[*step].name);
      Definition& definition = definitions_[slot];
      diagnostics_.error(definition.span,
                         fmt::format("a cycle: {} needs {}", joined(names, " needs "), definition.name));
      definition.value = literal(Unknown{}, definition.span);
      return;
    }
    path_.push_back(slot);
    for (const size_t used : uses_[slot]) visit(used);
    path_.pop_back();
    done_[slot] = true;
  }

  std::vector<Definition>& definitions_;
  Expr::Kind reference_;
  Diagnostics& diagnostics_;
  std::vector<std::vector<size_t>> uses_;
  std::vector<bool> done_;
  std::vector<size_t> path_;
};

// The words that a `let` accepts. It could be used by any key, so it may hold any declared name or keyword.
Expected anything_nameable(const Binder& binder) {
  Expected expected{"", binder.options().kernels, {}, true};
  for (const std::string& name : binder.options().functions) expected.declared.push_back(name);
  for (const auto kind : {Symbol::Kind::buffer, Symbol::Kind::stream, Symbol::Kind::event, Symbol::Kind::kernel,
                          Symbol::Kind::function}) {
    for (std::string& name : binder.experiment().names_of(kind)) expected.declared.push_back(std::move(name));
  }
  for (const Words& words : {memory_words(), cache_words(), fill_words(), priority_words(), schedule_words(),
                             place_words(), builtin_stream_words()}) {
    expected.fixed.insert(expected.fixed.end(), words.begin(), words.end());
  }
  return expected;
}

void add_definition(const Node& key, std::vector<Definition>& definitions) {
  if (definitions.size() == most_definitions)
    throw LimitError(key.span, fmt::format("past the limit of {} names here", most_definitions));
  definitions.push_back({key.text, key.span, {}});
}

// Gives a `let` the value that --set has for it. Its parameter records that value if it is a constant, or else its
// text.
void replace_let(Binder& binder, const ReplacedLet& replaced) {
  Experiment& experiment = binder.experiment();
  Parameter& parameter = experiment.parameters[replaced.parameter];
  const Symbol* let = experiment.find(parameter.name, Symbol::Kind::let);
  if (let == nullptr) throw AlreadyReported();
  const std::string text(trimmed(replaced.value.text()));
  Expected expected = anything_nameable(binder);
  expected.any_word = is_name(text) && !boolean_word(text);  // as for an axis, a word needs no quotes
  const Expr& value = experiment.lets[let->slot].value =
      binder.read({replaced.value.text(), replaced.value}, expected, Reach::point);
  Scope constants;
  const Value constant = evaluate(value, constants);
  parameter.values = {is_unknown(constant) ? Value(text) : canonical(constant)};
  parameter.unit = value.unit;
}

}  // namespace

void declare_definitions(Binder& binder, const Node* node, Symbol::Kind kind, std::vector<Definition>& definitions) {
  binder.diagnostics().attempt([&] {
    for (const Entry& entry : entries_of(node, kind == Symbol::Kind::let ? "'let'" : "'metrics'")) {
      add_definition(*entry.key, definitions);
      binder.declare(entry.key->text, entry.key->span, kind, definitions.size() - 1);
    }
  });
}

// A value that --set replaces is read all the same, so that an axis which only it uses doesn't become a replicate axis.
void load_lets(Binder& binder, const Node* node) {
  std::vector<Definition>& lets = binder.experiment().lets;
  const Expected expected = anything_nameable(binder);
  for (size_t slot = 0; slot < lets.size(); ++slot)
    lets[slot].value = binder.read(node->entries[slot].value.get(), expected);
  for (const ReplacedLet& replaced : binder.experiment().replaced_lets)
    binder.diagnostics().attempt([&] { replace_let(binder, replaced); });
  const CycleFinder finder(lets, 0, Expr::Kind::let, binder.diagnostics());
}

void load_loop_lets(Binder& binder, const Node* node, LoopStep& loop) {
  const std::vector<Entry>& entries = entries_of(node, "'let'");
  if (entries.empty()) return;
  std::vector<Definition>& lets = binder.experiment().lets;
  loop.first_let = lets.size();
  for (const Entry& entry : entries) {
    add_definition(*entry.key, lets);
    binder.declare_loop_let(entry.key->text, entry.key->span, lets.size() - 1);
  }
  loop.end_let = lets.size();
  const Expected expected = anything_nameable(binder);
  for (size_t i = 0; i < entries.size(); ++i)
    lets[loop.first_let + i].value = binder.read(entries[i].value.get(), expected);
  const CycleFinder finder(lets, loop.first_let, Expr::Kind::let, binder.diagnostics());
}

void load_metrics(Binder& binder, const Node* node) {
  std::vector<Definition>& metrics = binder.experiment().metrics;
  for (size_t slot = 0; slot < metrics.size(); ++slot)
    metrics[slot].value = binder.read_metric(metrics[slot].name, node->entries[slot].value.get());
  const CycleFinder finder(metrics, 0, Expr::Kind::metric, binder.diagnostics());
}

}  // namespace runner
