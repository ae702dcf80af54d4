// Turns the declarations that one point's steps name into its plan's modules.
#pragma once

#include "runner/code/variants.hpp"
#include "runner/planner/resources.hpp"

namespace runner {

// The step can't be built, as its code isn't compiled yet or the point has failed. The other steps still are.
struct StepLeftOut : std::exception {};

class PointCode {
 public:
  PointCode(CompiledVariants& book, Resources& resources, Plan& plan, Diagnostics& diagnostics)
      : book_(book), resources_(resources), plan_(plan), diagnostics_(diagnostics) {}

  struct Found {
    RoutineCall invoked;  // with its arguments
    const Signature* signature = nullptr;
    bool uses_cuda = false;
    const CodeFacts* facts = nullptr;  // null for a built-in
  };
  // A kernel or a function, built in or the user's. Throws InputError and StepLeftOut.
  Found invoke(const Expr& name, const ArgumentSpecs& arguments, bool on_host);

  // The point's variant of this code can't take the step. Throws InputError if it is the first variant, since the file
  // is then wrong; otherwise fails the point, and throws StepLeftOut.
  void refuse(const Found& found, Span span, const std::string& problem);

  // After the last step. Throws InputError and StepLeftOut.
  void link();

  [[nodiscard]] bool waiting() const { return waiting_; }
  [[nodiscard]] const std::vector<VariantUse>& uses() const { return uses_; }

 private:
  // Kernels and functions that become one module, by their places in `uses_`.
  struct Program {
    CodeFile file;
    std::vector<size_t> members;
  };

  [[nodiscard]] const CodeDeclaration& declaration(size_t slot) const {
    return resources_.scope().experiment().code[slot];
  }
  CodeFile file_of(size_t slot);
  std::vector<size_t> siblings_of(const CodeFile& file);
  std::vector<size_t> siblings_of(const Program& program);
  [[nodiscard]] Words variables_set_by(const std::vector<size_t>& slots) const;
  Recipe recipe_of(size_t slot);
  size_t place_of(size_t slot);
  // Throws StepLeftOut if it isn't compiled yet, or didn't compile.
  const Compiled& working(const Variant& variant);
  template <class Work>
  void fit(const VariantUse& use, const Work& work);
  std::vector<Program> programs_by_settings();
  bool keeps_its_kernels(const Program& program);
  bool join(const Program& other, Program& program);
  void add_module(const Program& program);
  void assign_symbols(const Program& program, const std::vector<Variable>& variables, Module& module);

  CompiledVariants& book_;
  Resources& resources_;
  Plan& plan_;
  Diagnostics& diagnostics_;
  // Both are in the order of Plan::code.
  std::vector<VariantUse> uses_;
  std::vector<Recipe> recipes_;
  bool waiting_ = false;
};

}  // namespace runner
