#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "runner/support/diagnostics.hpp"

namespace runner {

// A result that wasn't measured, or a value whose error is reported already. It spreads through operators as SQL's
// NULL does.
struct Unknown {
  bool operator==(const Unknown&) const = default;
};

// Two or three extents, for a grid or a block.
struct Shape {
  std::array<int64_t, 3> extents{1, 1, 1};
  int rank = 0;
  bool operator==(const Shape&) const = default;
};

// `buffer + 8` or `pool[2]`. What the name stands for is settled by the key that receives it.
struct Reference {
  std::string name;
  int64_t number = 0;
  bool subscript = false;
  bool operator==(const Reference&) const = default;
};

// An integer from 2^63 to 2^64: the upper half of u64, and the end of its range. Smaller ones are int64_t.
struct Large {
  uint64_t excess = 0;  // over 2^63
  bool operator==(const Large&) const = default;
};

using Value = std::variant<Unknown, int64_t, double, bool, std::string, Shape, Reference, Large>;

// Holds either kind of integer.
__extension__ using Wide = __int128;
// Nothing for a value that is no integer, such as the real 2.0.
std::optional<Wide> integer_of(const Value& value);
// Nothing for a number below -2^63 or above 2^64.
std::optional<Value> integer_value(Wide number);

inline bool is_unknown(const Value& value) { return std::holds_alternative<Unknown>(value); }
std::optional<double> real_of(const Value& value);

// Integers, and reals that are whole and small enough to be exact.
std::optional<int64_t> whole_of(const Value& value);

// true, yes and on; false, no and off; in any letter case.
std::optional<bool> boolean_word(std::string_view word);

// Whole reals become integers, so that equal parameters have equal text.
Value canonical(Value value);

// 1024, 0.5, true, pinned, 126x256, x + 8.
std::string to_text(const Value& value);

// For messages: "the number 3", "the word 'pinned'".
std::string describe(const Value& value);

// Each throws InputError for a value of another kind, and AlreadyReported for Unknown.
double require_number(const Value& value, Span span);
int64_t require_whole(const Value& value, Span span);
Wide require_wide(const Value& value, Span span);  // a whole number, which may be Large
bool require_boolean(const Value& value, Span span);
std::string require_word(const Value& value, Span span);
Shape require_shape(const Value& value, Span span);
Reference require_reference(const Value& value, Span span, std::string_view noun);

}  // namespace runner
