// Loads `let` and `metrics`: named expressions that may refer to each other in any order, but not in a cycle.
#include <algorithm>

#include <fmt/format.h>

#include "runner/experiment/sections.hpp"

namespace runner {
namespace {

constexpr size_t most_definitions = 1000;

// Reports each cycle among the definitions, and breaks it by making one of them Unknown.
class CycleFinder {
 public:
  CycleFinder(std::vector<Definition>& definitions, Expr::Kind reference, Diagnostics& diagnostics)
      : definitions_(definitions), reference_(reference), diagnostics_(diagnostics) {
    for (const Definition& definition : definitions) collect(definition.value, uses_.emplace_back());
    done_.resize(definitions.size());
    for (size_t slot = 0; slot < definitions.size(); ++slot) visit(slot);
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

}  // namespace

void declare_definitions(Binder& binder, const Node* node, Symbol::Kind kind, std::vector<Definition>& definitions) {
  binder.diagnostics().attempt([&] {
    for (const Entry& entry : entries_of(node, kind == Symbol::Kind::let ? "'let'" : "'metrics'")) {
      if (definitions.size() == most_definitions) {
        throw LimitError(entry.key->span, fmt::format("past the limit of {} names here", most_definitions));
      }
      binder.declare(entry.key->text, entry.key->span, kind, definitions.size());
      definitions.push_back({entry.key->text, entry.key->span, {}});
    }
  });
}

void load_definitions(Binder& binder, const Node* node, const Expected& expected, Reach reach,
                      std::vector<Definition>& definitions) {
  for (size_t slot = 0; slot < definitions.size(); ++slot) {
    definitions[slot].value = binder.read(node->entries[slot].value.get(), expected, reach);
  }
  const CycleFinder finder(definitions, reach == Reach::results ? Expr::Kind::metric : Expr::Kind::let,
                           binder.diagnostics());
}

}  // namespace runner
