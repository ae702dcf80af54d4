// An experiment file after loading and checking. Every name is bound, but values are still expressions: the planner
// evaluates them for each point of the sweep to build a Plan. Most fields are named after their YAML keys.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runner/expression/expr.hpp"
#include "runner/plan/plan.hpp"

namespace runner {

// A variable that the sweep varies.
struct Parameter {
  std::string name;
  Span span;
  size_t axis = 0;
  std::vector<Value> values;  // one for each row of its axis
  Unit unit = Unit::none;
  bool referred_to = false;  // whether an expression uses it; an axis that none uses is a replicate axis
  std::map<size_t, Notation> notations = {};  // by row; plain for the others. NOLINT(readability-redundant-member-init)
};

// One dimension of the sweep. It has a row for each value. If it has several parameters, they move in lockstep.
struct Axis {
  std::vector<size_t> parameters;
  size_t rows = 0;  // later rows were added by --set
  size_t rows_in_file = 0;
  // The rows that --set selected, or all of them.
  std::vector<size_t> chosen_rows;
};

// A named expression: a `let`, a metric, a macro or an environment variable.
struct Definition {
  std::string name;
  Span span;
  Expr value;
};

// One entry of `buffers`.
struct BufferDeclaration {
  std::string name;
  Span span;
  Expr type, count, bytes, memory, portable, reset;
  std::vector<Expr> shape;
  Expr fill;             // a number, or the word `permutation`
  Expr low, high;        // of a random fill
  Expr mean, deviation;  // of a normal one
  Expr seed;
  Expr each;  // computes each element from its index, which is loop variable 0
  Expr file;  // an absolute path
};

// An argument of a kernel or function, or the value for one of the user's variables. It is an expression, an expression
// with a type as in {f32: 0.5}, or a list of these for a struct or an array.
struct ArgumentSpec {
  Span span;
  Expr value;
  std::string type;  // an element type such as "f32", "bool" or "ptr"; empty if none was given
  std::vector<ArgumentSpec> items;
  // Only for a tensor map, whose `value` is its buffer.
  std::vector<Expr> box = {};  // NOLINT(readability-redundant-member-init): most leave it out
  Expr swizzle = {};           // NOLINT(readability-redundant-member-init)

  [[nodiscard]] bool is_list() const { return !value; }
};

// One entry of `symbols` or `kwargs`: a name in the user's code, and the value to give it.
struct SymbolDeclaration {
  std::string name;
  ArgumentSpec value;
};

// A command as its words. Each word is a series of parts, which are literal texts or the expressions in braces.
using CommandWords = std::vector<std::vector<Expr>>;

// One entry of `kernels` or `functions`. Its expressions evaluate to text for the compiler.
struct CodeDeclaration {
  std::string name;
  Span span;
  bool on_host = false;  // a function, not a kernel
  bool broken = false;   // it has an error, which has been reported
  Span origin_span;      // the position of its `file` or `source`
  std::string path;      // absolute; for inline source, the path of the experiment file
  Words other_paths;     // of the further sources that are linked with it
  std::optional<std::string> source;
  int source_line = 0;  // the line of the experiment file where inline source starts
  Expr source_name;     // its name in the source code
  Expr compiler;
  Expr arrays;  // for Python
  std::optional<std::vector<Expr>> template_arguments;
  std::vector<Definition> defines;
  std::vector<std::string> include, libraries;
  CommandWords options;
  std::vector<SymbolDeclaration> symbols;

  [[nodiscard]] bool is_python() const { return !source && form_of_code(path) == CodeForm::python; }
};

struct StreamDeclaration {
  Expr count, non_blocking, priority;
};

struct EventDeclaration {
  Expr count, blocking, timing;
};

struct Step;
using Steps = std::vector<Step>;

// The `args` of a step.
struct ArgumentSpecs {
  std::vector<ArgumentSpec> each;
  Span span;
};
struct LaunchStep {
  Expr kernel, grid, threads, block, stream, shared, cluster, cooperative, programmatic, carveout, bytes, flops,
      estimate;
  ArgumentSpecs arguments;
};
// A `call` or a `callback` step.
struct CallStep {
  bool is_callback = false;
  Expr function, stream, bytes, flops, estimate;
  ArgumentSpecs arguments;
  // Only for a Python function.
  std::vector<SymbolDeclaration> keywords;
  std::vector<Expr> returns;
};
struct CopyStep {
  Expr from, to, count, bytes, stream, blocking;
  Expr rows, width, from_pitch, to_pitch;
};
struct PrefetchStep {
  Expr buffer, to, count, bytes, stream;
};
// An `alloc` or a `free` step.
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
// A `for` step, or a `repeat` step, which has no variable.
struct LoopStep {
  std::string variable;
  Expr count;
  Steps body;
  size_t first_let = 0, end_let = 0;  // the range of Experiment::lets that its own `let` declares
};
struct GraphStep {
  Steps body;
  Expr stream;
};
// A placeholder for a step whose error has been reported.
struct BrokenStep {};

// One item in a list of steps.
struct Step {
  using Action = std::variant<BrokenStep, LaunchStep, CallStep, CopyStep, SetStep, PrefetchStep, AllocStep, GraphStep,
                              RecordStep, WaitStep, SyncStep, MarkStep, ElapsedStep, LoopStep>;
  Span span;
  int line = 0;
  Expr condition;  // its `if`
  Action action;
};

// The `program` section.
struct ProgramDeclaration {
  Span span;
  CommandWords build, run;
  std::vector<Reading> readings;
  std::string nvtx_range;
};

// The `measure` section.
struct MeasureDeclaration {
  std::string clock = "wall";
  Span clock_span;  // has no source when the clock is the default
  Expr cache, state, precision, min_samples, max_time, samples, warmup, timeout, trace;
  Expr counts;  // `counters`, unless that is a list
  // CUPTI's metrics that `counters` lists or that counter() asks for, each with a place that names it.
  std::map<std::string, Span> counters;
  std::map<std::string, Span> counted_kernels;  // that counter() names, and that no step launches

  // Whether any point may have its counters read.
  [[nodiscard]] bool asks_for_counts() const { return counts || !counters.empty(); }
};

// The `process` section.
struct ProcessDeclaration {
  std::vector<Definition> env;
  Expr schedule, pool_release_threshold, python;
};

// One entry of `verify`. The buffer is compared with `file`, with `other_buffer`, or with a buffer of the point that
// `against` selects. If the file gives none of these, `against` is a copy of the baseline.
struct Verification {
  Expr buffer, rtol, atol, any_order, equal_nan, condition;
  std::vector<Expr> against;  // named arguments, like those of `at`
  Expr other_buffer, file;
};

// One entry of `expect`. The texts are kept for the store and for messages.
struct Expectation {
  Expr that, condition;
  std::string that_text, condition_text;
};

// A value that an expression wants worked out from each point's measurement, such as mean(time).
struct Figure {
  enum class Kind : uint8_t { mean, percentile, max_error, registers, spill_bytes, occupancy, counter };
  Kind kind = Kind::mean;
  std::string name;    // what results know it by; see kernel_figure_name() for a kernel's
  std::string clock;   // of a mean or a percentile; it may be `time`
  std::string metric;  // of a counter
  double percent = 0;
  // A percentile needs this many samples for one of them to lie beyond it, and this many for ten to do so.
  int64_t fewest_samples = 0, enough_samples = 0;
};

// What results call a figure of one kernel: "registers(gemm)". Without a kernel, it is that of the point's only one.
inline std::string kernel_figure_name(const std::string& figure, const std::string& kernel = "") {
  return figure + "(" + kernel + ")";
}

// A `let` that --set replaces. The points have a parameter of the same name, which only records the new value, so that
// they are never taken for the file's own points.
struct ReplacedLet {
  size_t parameter = 0;
  Span value;  // in the option's text
};

// The `best` section. `over` and `across` hold the numbers of axes, in the file's order.
struct BestDeclaration {
  Span span;
  std::vector<size_t> over, across;
  Expr objective, condition;
  std::string objective_text;
  bool maximizes = false;
};

// The `search` section, with --max-points applied. Its limits are for each problem, and at least one is set.
struct SearchDeclaration {
  std::optional<int64_t> max_points;
  std::optional<double> max_time_s;
};

// What a declared name refers to. `slot` is an index into the experiment's list for that kind.
struct Symbol {
  enum class Kind : uint8_t { parameter, lockstep_axis, let, buffer, stream, event, kernel, function, timer, metric };
  Kind kind;
  size_t slot;
  Span span;
};

struct Experiment {
  // The experiment file, followed by the command-line options that changed it. Every Span points into one of these.
  std::vector<std::unique_ptr<Source>> sources;

  std::string name;
  Span name_span;
  std::string question;
  std::string folder;  // absolute; where the file's relative paths start

  std::map<std::string, Symbol, std::less<>> symbols;
  std::vector<Parameter> parameters;
  std::vector<Axis> axes;        // `case` is the last
  std::vector<Definition> lets;  // the file's, and then those of its loops
  std::vector<ReplacedLet> replaced_lets;
  std::vector<Expr> where;
  std::vector<Expr> only;  // the conditions of --only
  bool filtered = false;   // whether --set or --only was given

  std::vector<CodeDeclaration> code;
  std::vector<BufferDeclaration> buffers;
  std::vector<StreamDeclaration> streams;
  std::vector<EventDeclaration> events;

  std::vector<Steps> cases;  // the timed steps of each case; just one list if the file has `steps`
  bool has_case_axis = false;
  Steps setup, before_each, before_verify;
  std::vector<std::string> timers;         // the names of `mark` and `elapsed` steps, or of a program's times
  std::vector<std::string> timed_kernels;  // those that the timed steps may launch
  bool always_has_several_kernels = false;

  std::optional<ProgramDeclaration> program;  // then its only case has no steps

  ProcessDeclaration process;
  MeasureDeclaration measure;
  std::vector<Expr> baseline;  // named arguments, like those of `at`
  std::vector<Verification> verifications;
  std::vector<Figure> figures;  // each one that any expression uses
  std::vector<Definition> metrics;
  std::vector<Expectation> expectations;
  std::optional<BestDeclaration> best;
  std::optional<SearchDeclaration> search;  // only with `best`

  [[nodiscard]] const Source& file() const { return *sources.front(); }

  // The symbol with this name and kind, or null.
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

  // Throws InputError unless this figure may be had of a kernel of this name.
  void require_timed_kernel(const std::string& figure, const std::string& kernel, Span span) const;
};

}  // namespace runner
