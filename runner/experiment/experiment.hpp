// A checked experiment file: every name is bound, and every value is an expression waiting for a point.
#pragma once

#include <map>
#include <memory>
#include <optional>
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
  std::map<size_t, Notation> notations = {};  // by row; plain for the others. NOLINT(readability-redundant-member-init)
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
  Expr each;             // its loop variable is the index
  Expr file;             // an absolute path
};

// An argument or a variable's value: an expression, one with a type as in {f32: 0.5}, or a list of these.
struct ArgumentSpec {
  Span span;
  Expr value;
  std::string type;  // an element type's own name, "bool" or "ptr"
  std::vector<ArgumentSpec> items;

  [[nodiscard]] bool is_list() const { return !value; }
};

struct SymbolDeclaration {
  std::string name;
  ArgumentSpec value;
};

// A kernel or a function of the user's. The expressions give text.
struct CodeDeclaration {
  std::string name;
  Span span;
  bool on_host = false;
  bool broken = false;
  Span origin_span;  // of its `file` or `source`
  std::string path;  // absolute; for inline source, the experiment's
  std::optional<std::string> source;
  int source_line = 0;
  Expr source_name;
  Expr compiler;
  std::optional<std::vector<Expr>> template_arguments;
  std::vector<Definition> defines;
  std::vector<std::string> include, options, libraries;
  std::vector<SymbolDeclaration> symbols;
};

struct StreamDeclaration {
  Expr count, non_blocking, priority;
};

struct EventDeclaration {
  Expr count, blocking, timing;
};

struct Step;
using Steps = std::vector<Step>;

struct ArgumentSpecs {
  std::vector<ArgumentSpec> each;
  Span span;
};
struct LaunchStep {
  Expr kernel, grid, threads, block, stream, shared, cluster, cooperative, bytes, flops, estimate;
  ArgumentSpecs arguments;
};
// `call`, or `callback`.
struct CallStep {
  bool is_callback = false;
  Expr function, stream, bytes, flops, estimate;
  ArgumentSpecs arguments;
};
struct CopyStep {
  Expr from, to, count, bytes, stream, blocking;
  Expr rows, width, from_pitch, to_pitch;
};
struct PrefetchStep {
  Expr buffer, to, count, bytes, stream;
};
// `alloc`, or `free`.
struct AllocStep {
  bool frees = false;
  Expr buffer, stream;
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
struct GraphStep {
  Steps body;
  Expr stream;
};
// Stands where an error was reported.
struct BrokenStep {};

struct Step {
  using Action = std::variant<BrokenStep, LaunchStep, CallStep, CopyStep, SetStep, PrefetchStep, AllocStep, GraphStep,
                              RecordStep, WaitStep, SyncStep, MarkStep, ElapsedStep, LoopStep>;
  Span span;
  int line = 0;
  Expr condition;
  Action action;
};

struct MeasureDeclaration {
  std::string clock = "wall";
  Span clock_span;  // has no source when the clock is the default
  Expr cache, state, precision, min_samples, max_time, samples, warmup, timeout, trace;
};

struct ProcessDeclaration {
  std::vector<Definition> env;
  Expr schedule, pool_release_threshold;
};

// With no `against`, `other_buffer` or `file`, it is against the baseline.
struct Verification {
  Expr buffer, rtol, atol, condition;
  std::vector<Expr> against;  // named arguments, as `at` has them
  Expr other_buffer, file;
};

struct Expectation {
  Expr that, condition;
  std::string that_text, condition_text;
};

struct Symbol {
  enum class Kind : uint8_t { parameter, lockstep_axis, let, buffer, stream, event, kernel, function, timer, metric };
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
  std::string folder;  // absolute; where the file's relative paths start

  std::map<std::string, Symbol, std::less<>> symbols;
  std::vector<Parameter> parameters;
  std::vector<Axis> axes;  // `case` is the last
  std::vector<Definition> lets;
  std::vector<Expr> where;
  std::vector<Expr> only;
  bool filtered = false;

  std::vector<CodeDeclaration> code;
  std::vector<BufferDeclaration> buffers;
  std::vector<StreamDeclaration> streams;
  std::vector<EventDeclaration> events;

  std::vector<Steps> cases;  // one list, if the file has `steps`
  bool has_case_axis = false;
  Steps setup, before_each, before_verify;
  std::vector<std::string> timers;  // the names of `mark` and `elapsed` steps

  ProcessDeclaration process;
  MeasureDeclaration measure;
  std::vector<Expr> baseline;  // named arguments, as `at` has them
  std::vector<Verification> verifications;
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
