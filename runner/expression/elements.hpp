// Numbers as a buffer holds them.
#pragma once

#include <span>

#include "runner/expression/element_type.hpp"
#include "runner/expression/value.hpp"

namespace runner {

// Holds every value of every element type exactly.
using Exact = long double;

// For a whole number, a real or a boolean.
std::optional<Exact> exact_of(const Value& value);

// Empty if the type can hold the number, if need be rounded. Otherwise the rest of a sentence: "doesn't fit in i32".
std::string mismatch(ElementType type, Exact number);

// The number must fit.
void store_element(ElementType type, Exact number, char* out);
void load_elements(ElementType type, const char* in, std::span<Exact> numbers);
// Every value of a float type of 8 or 16 bits, indexed by its bits. Empty for any other type.
std::span<const float> short_float_values(ElementType type);
// Puts elements in rising order, with NaNs last. With several lanes, whole vectors go in the order of their components.
void sort_elements(ElementType type, size_t lanes, std::string& bytes);

// The value of a float type that is nearest to a number in its range, on one side of it.
enum class Side : uint8_t { below, at_or_above };
Exact float_beside(ElementType type, Exact number, Side side);

// With the fewest digits that tell it from its neighbours in that type.
std::string element_text(ElementType type, Exact number);

}  // namespace runner
