// Declares an experiment's names, and reads YAML values as expressions over them.
#pragma once

#include <string>
#include <vector>

#include "runner/experiment/experiment.hpp"
#include "runner/experiment/load.hpp"
#include "runner/experiment/yaml.hpp"
#include "runner/expression/lexer.hpp"

namespace runner {

// What a bare word may stand for in a value, when it isn't a parameter or a `let`.
struct Expected {
  std::string noun;
  Words declared;  // the user's names, and the built-in kernels
  Words fixed;     // the format's words, in any letter case
  bool types = false;
  bool any_word = false;
};

// Which names an expression can see.
enum class Reach : uint8_t {
  constants,  // `gpu.*` only
  point,      // also parameters, lets and loop variables
  filter,     // the same, for --only, which doesn't count as referring to an axis
  results,    // also what was measured, metrics and `at`
};

class Binder {
 public:
  Binder(Experiment& experiment, const LoadOptions& options, Diagnostics& diagnostics)
      : experiment_(experiment), options_(options), diagnostics_(diagnostics) {}

  [[nodiscard]] Experiment& experiment() const { return experiment_; }
  [[nodiscard]] const LoadOptions& options() const { return options_; }
  [[nodiscard]] Diagnostics& diagnostics() const { return diagnostics_; }

  // These report a name that is malformed or taken.
  void declare(const std::string& name, Span span, Symbol::Kind kind, size_t slot);
  void enter_loop(const std::string& variable, Span span);
  void leave_loop() { loop_variables_.pop_back(); }
  bool check_name(const std::string& name, Span span);

  // These never throw. A missing node gives an absent expression; a bad one is reported and gives Unknown.
  Expr read(const Node* node, const Expected& expected = {}, Reach reach = Reach::point);
  Expr read(const ExpressionText& text, const Expected& expected, Reach reach);

  // A value in `env`, `defines` or `template`: plain text, unless it is a number or uses the experiment's names.
  Expr read_text(const Node& node, bool is_cpp = false);
  // One `parameter: value` of a baseline.
  Expr read_replacement(const Entry& entry);

  // Keeps an option's text for error messages to point into.
  ExpressionText add_option_source(const std::string& option, const std::string& text);

 private:
  Expr parse(const Node& node);
  void bind(Expr& expr, const Expected& expected, Reach reach);
  void bind_name(Expr& expr, const Expected& expected, Reach reach);
  bool bind_symbol(Expr& expr, Reach reach);
  void warn_if_never_measured(const Expr& result) const;
  void bind_call(Expr& expr, Reach reach);
  void bind_replacement(Expr& argument, Reach reach);
  void match_words_to_axis(Expr& comparison);
  [[nodiscard]] std::string unknown_name_message(const std::string& name, const Expected& expected, Reach reach) const;
  [[nodiscard]] Words visible_names(Reach reach) const;
  bool check_unused(const std::string& name, Span span);

  Experiment& experiment_;
  const LoadOptions& options_;
  Diagnostics& diagnostics_;
  Words loop_variables_;
};

// The words among a parameter's values.
Words words_of(const Parameter& parameter);

}  // namespace runner
