// The loaders of the file's sections. Each fills in its part of the Binder's experiment and reports its own errors.
#pragma once

#include "runner/experiment/binder.hpp"
#include "runner/experiment/fields.hpp"
#include "runner/experiment/keys.hpp"

namespace runner {

// `sweep`, the axis that `cases` forms, and --set.
void load_sweep(Binder& binder, const Fields& file);

// The values of {from, to, step} or {from, to, times}.
void load_range(Binder& binder, const Node& node, Parameter& parameter);

// Lets and resources can refer to each other in any order, so all are declared before any is loaded.
void declare_resources(Binder& binder, const Fields& file);
void load_resources(Binder& binder, const Fields& file);

// `kernels` and `functions`.
void declare_code(Binder& binder, const Fields& file);
void load_code(Binder& binder, const Fields& file);
// An argument, or what a variable is set to.
ArgumentSpec load_given(Binder& binder, const Node& node);
// The absolute path of what the node names from the experiment's folder. Throws InputError if it isn't there.
std::string load_path(const Binder& binder, const Node& node, bool is_folder = false);

void load_process(Binder& binder, const Node* node);

// `steps` or `cases`, and the untimed lists.
void load_steps(Binder& binder, const Fields& file);

void declare_definitions(Binder& binder, const Node* node, Symbol::Kind kind, std::vector<Definition>& definitions);
void load_definitions(Binder& binder, const Node* node, const Expected& expected, Reach reach,
                      std::vector<Definition>& definitions);

// `measure`, `baseline`, `verify`, `metrics` and `expect`.
void load_analysis(Binder& binder, const Fields& file);

}  // namespace runner
