// A checked experiment file: every name is bound, and every value is an expression waiting for a point.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "runner/expression/expr.hpp"

namespace runner {

struct Parameter {
  std::string name;
  Span span;
  size_t axis = 0;
  std::vector<Value> values;  // one for each row of its axis
  Unit unit = Unit::none;
  bool referred_to = false;
};

// Several parameters on one axis move in lockstep. Rows past `rows_in_file` were added by --set.
struct Axis {
  std::vector<size_t> parameters;
  size_t rows = 0;
  size_t rows_in_file = 0;
  std::vector<size_t> chosen_rows;
};

struct Definition {
  std::string name;
  Span span;
  Expr value;
};

struct BufferDeclaration {
  std::string name;
  Span span;
  Expr type, count, bytes, memory, portable, reset;
  Expr fill;             // a number, or the word `permutation`
  Expr low, high, seed;  // of a random fill
};

struct StreamDeclaration {
  Expr count, non_blocking, priority;
};

struct EventDeclaration {
  Expr count, blocking, timing;
};

struct Step;
using Steps = std::vector<Step>;

struct LaunchStep {
  Expr kernel, grid, threads, block, stream, shared, bytes, flops, estimate;
  std::vector<Expr> arguments;
  Span arguments_span;
};
struct CopyStep {
  Expr from, to, count, bytes, stream, blocking;
};
struct SetStep {
  Expr buffer, byte, count, bytes, stream;
};
struct RecordStep {
  Expr event, stream;
};
struct WaitStep {
  Expr event, stream;
};
struct SyncStep {
  Expr target, poll;
};
struct MarkStep {
  std::string name;
};
struct ElapsedStep {
  std::string name;
  Expr from, to;
};
// `for`, or `repeat`, which has no variable.
struct LoopStep {
  std::string variable;
  Expr count;
  Steps body;
};
// Stands where an error was reported.
struct BrokenStep {};

struct Step {
  using Action = std::variant<BrokenStep, LaunchStep, CopyStep, SetStep, RecordStep, WaitStep, SyncStep, MarkStep,
                              ElapsedStep, LoopStep>;
  Span span;
  int line = 0;
  Expr condition;
  Action action;
};

struct MeasureDeclaration {
  std::string clock = "wall";
  Span clock_span;  // has no source when the clock is the default
  Expr cache, precision, min_samples, max_time, samples, warmup, timeout, trace;
};

struct Expectation {
  Expr that, condition;
  std::string that_text, condition_text;
};

struct Symbol {
  enum class Kind : uint8_t { parameter, lockstep_axis, let, buffer, stream, event, timer, metric };
  Kind kind;
  size_t slot;
  Span span;
};

struct Experiment {
  // The file, then the options that changed it. Every Span points into these.
  std::vector<std::unique_ptr<Source>> sources;

  std::string name;
  Span name_span;
  std::string question;

  std::map<std::string, Symbol, std::less<>> symbols;
  std::vector<Parameter> parameters;
  std::vector<Axis> axes;  // `case` is the last
  std::vector<Definition> lets;
  std::vector<Expr> where;
  std::vector<Expr> only;
  bool filtered = false;

  std::vector<BufferDeclaration> buffers;
  std::vector<StreamDeclaration> streams;
  std::vector<EventDeclaration> events;

  std::vector<Steps> cases;  // one list, if the file has `steps`
  bool has_case_axis = false;
  Steps setup, before_each;
  std::vector<std::string> timers;  // the names of `mark` and `elapsed` steps

  MeasureDeclaration measure;
  std::vector<Expr> baseline;  // named arguments, as `at` has them
  std::vector<Definition> metrics;
  std::vector<Expectation> expectations;

  [[nodiscard]] const Source& file() const { return *sources.front(); }

  [[nodiscard]] const Symbol* find(std::string_view symbol_name, Symbol::Kind kind) const {
    const auto found = symbols.find(symbol_name);
    return found != symbols.end() && found->second.kind == kind ? &found->second : nullptr;
  }

  [[nodiscard]] std::vector<std::string> names_of(Symbol::Kind kind) const {
    std::vector<std::string> names;
    for (const auto& [symbol_name, symbol] : symbols) {
      if (symbol.kind == kind) names.push_back(symbol_name);
    }
    return names;
  }
};

}  // namespace runner
