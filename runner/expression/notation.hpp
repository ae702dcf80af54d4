// Numbers that go into the user's code as text keep the C++ type that they were written with.
#pragma once

#include <functional>

#include "runner/expression/evaluate.hpp"

namespace runner {

// The notation of an expression's value. A literal keeps its own, with or without a sign. Arithmetic on a float gives
// a float, as in C++; any other arithmetic gives a plain number, so that `n * 0.5` can be an array's size.
// `of_name` answers for a parameter or a let.
Notation notation_of(const Expr& expr, Scope& scope, const std::function<Notation(const Expr&)>& of_name = nullptr);

// The value as C++ source: 2, 0x2, 2.0 or 2.0f. Anything but a number is its plain text.
std::string cpp_text(const Value& value, Notation notation);

}  // namespace runner
