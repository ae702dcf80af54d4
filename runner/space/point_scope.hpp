#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/expression/evaluate.hpp"
#include "runner/space/space.hpp"

namespace runner {

// What `metrics` and `expect` read. Before a run it notes which points they need; after, it has the numbers.
class Results {
 public:
  Results() = default;
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;
  virtual ~Results() = default;

  virtual void need(PointIndex point, Span by) = 0;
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

  // The point that named arguments select, from `first` on. Nothing if one is Unknown.
  std::optional<PointIndex> select(const std::vector<Expr>& arguments, size_t first);

  // Each evaluates a key's value and throws InputError if it is of the wrong kind or out of range.
  Value value(const Expr& expr) { return evaluate(expr, *this); }
  double number(const Expr& expr, std::string_view key);  // not negative
  int64_t whole(const Expr& expr, std::string_view key, int64_t least, int64_t most = INT64_MAX);
  uint64_t unsigned_whole(const Expr& expr, std::string_view key, int64_t least = 0);  // a negative one wraps around
  std::string text(const Expr& expr);                                                  // a word or a number
  std::string source_text(const Expr& expr);  // the same for C++, where a number keeps its notation: 2.0f
  bool boolean(const Expr& expr, bool otherwise);
  size_t choice(const Expr& expr, std::string_view noun, const std::vector<std::string>& words);

  void enter_loop(const std::string& variable) { loops_.push_back({&variable, 0}); }
  void set_loop_variable(int64_t value) { loops_.back().value = value; }
  void leave_loop() { loops_.pop_back(); }

  // Equal where the named loop variables are.
  [[nodiscard]] std::vector<int64_t> loop_values() const;

  // " (at n=1024, i=3)", for the end of an error message.
  [[nodiscard]] std::string context() const;

 private:
  Notation notation(const Expr& expr);

  struct Loop {
    const std::string* variable;
    int64_t value;
  };

  const Space& space_;
  PointIndex point_;
  Results* results_;
  std::vector<std::optional<Value>> lets_, metrics_;
  std::map<size_t, Notation> notations_of_lets_;
  std::vector<Loop> loops_;
  int64_t visits_ = 0;  // to other points, also from the scopes made there
};

// The other point that a verification compares this one with, if it applies here and has one. Throws InputError.
std::optional<PointIndex> reference_point(const Verification& verification, PointScope& scope);

}  // namespace runner
