// The usual helper for std::visit.
#pragma once

namespace runner {

// Combines several lambdas into one overloaded visitor.
template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};
template <class... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

}  // namespace runner
