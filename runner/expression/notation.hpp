// Keeps the C++ type of a number that is pasted into the user's code, as a macro or a template argument: 2.0f in the
// experiment file must not become 2.
#pragma once

#include <functional>

#include "runner/expression/evaluate.hpp"

namespace runner {

// The notation for an expression's value. A literal keeps its own, with or without a sign. Arithmetic on a float gives
// a float, as in C++; other arithmetic gives a plain number, so that `n * 0.5` can be an array's size. `of_name`
// returns the notation of a parameter or a `let`.
Notation notation_of(const Expr& expr, Scope& scope, const std::function<Notation(const Expr&)>& of_name = nullptr);

// Spells a value as C++ source: 2, 0x2, 2.0 or 2.0f. A value that isn't a number is spelt as by to_text().
std::string cpp_text(const Value& value, Notation notation);

}  // namespace runner
