// Evaluates an experiment's expressions at one point of its sweep.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/expression/evaluate.hpp"
#include "runner/space/space.hpp"

namespace runner {

// Thrown by Results when a point lacks a value for a reason that the user should be told.
struct MissingResult : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Supplies measured values to `metrics` and `expect`. Before a run, one implementation only notes which points they
// need. After the run, another returns the numbers.
class Results {
 public:
  Results() = default;
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;
  virtual ~Results() = default;

  // Called when the expression at `by` refers to another point.
  virtual void need(PointIndex point, Span by) = 0;
  // A measured value of a point, such as `time`. Unknown if it wasn't measured. Throws MissingResult, which
  // PointScope turns into an InputError.
  virtual Value result(PointIndex point, const std::string& name) = 0;
};

// The values of names at one point. Lets and metrics are evaluated when first used.
class PointScope final : public Scope {
 public:
  PointScope(const Space& space, PointIndex point, Results* results = nullptr);

  [[nodiscard]] const Experiment& experiment() const { return space_.experiment(); }
  [[nodiscard]] size_t case_number() const;

  Value resolve(const Expr& name) override;
  Value metric(size_t slot);

  // The point that this one becomes when the named arguments, from index `first` on, replace its parameters. Empty if
  // an argument is Unknown.
  std::optional<PointIndex> select(const std::vector<Expr>& arguments, size_t first);

  // Each of these evaluates a key's value, and throws InputError if it has the wrong kind or is out of range.
  Value value(const Expr& expr) { return evaluate(expr, *this); }
  double number(const Expr& expr, std::string_view key);  // not negative
  int64_t whole(const Expr& expr, std::string_view key, int64_t least, int64_t most = INT64_MAX);
  uint64_t unsigned_whole(const Expr& expr, std::string_view key, int64_t least = 0);  // a negative one wraps around
  std::string text(const Expr& expr);                                                  // a word or a number
  std::string source_text(const Expr& expr);  // the same for C++, where a number keeps its notation: 2.0f
  // `otherwise` is the result if the key is absent.
  bool boolean(const Expr& expr, bool otherwise);
  // The index of the value in `words`, in any letter case.
  size_t choice(const Expr& expr, std::string_view noun, const std::vector<std::string>& words);

  void enter_loop(const LoopStep& loop) { loops_.push_back({&loop, 0}); }
  void start_turn(int64_t turn);  // of the innermost loop
  void leave_loop() { loops_.pop_back(); }

  // The current values of the enclosing `for` loops' variables. `repeat` has none.
  [[nodiscard]] std::vector<int64_t> loop_values() const;

  // The point and the loop variables, as a suffix for an error message: " (at n=1024, i=3)".
  [[nodiscard]] std::string context() const;

 private:
  Notation notation(const Expr& expr);
  Value measured(const Expr& name);

  struct Loop {
    const LoopStep* step;
    int64_t value;
  };

  const Space& space_;
  PointIndex point_;
  Results* results_;
  std::vector<std::optional<Value>> lets_, metrics_;
  std::map<size_t, Notation> notations_of_lets_;
  std::vector<Loop> loops_;
  int64_t visits_ = 0;  // `at` calls so far, including those nested in other `at` calls
};

// The other point that a verification compares this one with. Empty if its `if` is false here, or if it compares with a
// file or a buffer of the same point. Throws InputError.
std::optional<PointIndex> reference_point(const Verification& verification, PointScope& scope);

}  // namespace runner
