// The values that expressions produce, and conversions that report a value of the wrong kind as an input error.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "runner/support/diagnostics.hpp"

namespace runner {

// A result that wasn't measured, or a value whose error has been reported already. It propagates through operators as
// SQL's NULL does.
struct Unknown {
  bool operator==(const Unknown&) const = default;
};

// Two or three extents, for a grid or a block.
struct Shape {
  std::array<int64_t, 3> extents{1, 1, 1};
  int rank = 0;
  bool operator==(const Shape&) const = default;
};

// A name with an offset or a subscript: `buffer + 8` or `pool[2]`. The key that receives the value decides whether the
// name is a buffer, a stream or an event.
struct Reference {
  std::string name;
  int64_t number = 0;
  bool subscript = false;
  bool operator==(const Reference&) const = default;
};

// An integer from 2^63 to 2^64 inclusive: the upper half of u64, and the exclusive end of its range. Smaller integers
// are int64_t.
struct Large {
  uint64_t excess = 0;  // the value minus 2^63
  bool operator==(const Large&) const = default;
};

using Value = std::variant<Unknown, int64_t, double, bool, std::string, Shape, Reference, Large>;

// An integer type that can hold both int64_t and Large.
__extension__ using Wide = __int128;
// The value of an int64_t or a Large. Empty for anything else, even the real 2.0.
std::optional<Wide> integer_of(const Value& value);
// Wraps an integer as an int64_t or a Large. Empty if it is below -2^63 or above 2^64.
std::optional<Value> integer_value(Wide number);

inline bool is_unknown(const Value& value) { return std::holds_alternative<Unknown>(value); }
// Any number as a double. Empty if the value isn't a number.
std::optional<double> real_of(const Value& value);

// The value of an int64_t, or of a real that is whole and small enough to be exact. Otherwise empty.
std::optional<int64_t> whole_of(const Value& value);

// The meaning of true, yes, on, false, no or off, in any letter case. Empty for other words.
std::optional<bool> boolean_word(std::string_view word);

// Turns a whole real into an integer, so that equal parameter values have equal text.
Value canonical(Value value);

// A value as text: 1024, 0.5, true, pinned, 126x256, x + 8.
std::string to_text(const Value& value);

// A value with its kind, for error messages: "the number 3", "the word 'pinned'".
std::string describe(const Value& value);

// These convert a value to the kind that a key needs. Each throws InputError for a value of another kind, and
// AlreadyReported for Unknown.
double require_number(const Value& value, Span span);
int64_t require_whole(const Value& value, Span span);
Wide require_wide(const Value& value, Span span);  // a whole number, which may be Large
bool require_boolean(const Value& value, Span span);
std::string require_word(const Value& value, Span span);
Shape require_shape(const Value& value, Span span);
Reference require_reference(const Value& value, Span span, std::string_view noun);

}  // namespace runner
