// The combinations of values that a set of constraints allows. They can be counted, listed or drawn at random without
// visiting every combination, so a space of 10^12 points is usable. It knows nothing of experiments or expressions.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <vector>

namespace runner {

// One combination: for each dimension, the number of a value.
using Choice = std::vector<uint32_t>;

// A condition on some dimensions. `holds` reads no others, so it can be tested before those have values.
struct Constraint {
  std::vector<size_t> dimensions;
  std::function<bool(const Choice&)> holds;
};

// Every function here gives up after a fixed amount of work, of about a second, and not after a time. So its results
// are the same on every machine.
class Domain {
 public:
  // `sizes` has each dimension's number of values. Their product is below 2^63.
  Domain(std::vector<uint32_t> sizes, std::vector<Constraint> constraints);

  [[nodiscard]] const std::vector<uint32_t>& sizes() const { return sizes_; }
  [[nodiscard]] bool allows(const Choice& choice) const;

  // How many combinations are allowed. Empty if that takes too much work to tell.
  [[nodiscard]] std::optional<uint64_t> count() const;
  // All the allowed combinations, with the first dimension changing slowest. Returns false, possibly after some calls,
  // if they take too much work to find.
  bool for_each(const std::function<void(const Choice&)>& visit) const;
  // A random allowed combination. Empty if there is none, or if none was found; count() tells which.
  [[nodiscard]] std::optional<Choice> draw(std::mt19937_64& random) const;

 private:
  std::vector<uint32_t> sizes_;
  std::vector<Constraint> constraints_;
};

}  // namespace runner
