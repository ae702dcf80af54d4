// The combinations of values that a set of constraints allows. They can be counted, listed or drawn at random without
// visiting every combination, so a space of 10^12 points is usable. It knows nothing of experiments or expressions.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <vector>

namespace runner {

// One combination: for each dimension, the number of a value.
using Choice = std::vector<uint32_t>;

// A condition on some dimensions. `holds` reads no others, so it can be tested before those have values.
// Constraints are tested in any order, so `holds` may be given values that another constraint rules out.
struct Constraint {
  std::vector<size_t> dimensions;
  std::function<bool(const Choice&)> holds;
};

class DomainGroup;

// Every function here gives up after a fixed amount of work, of a few seconds at most, and not after a time. So its
// results are the same on every machine. The constructor does the counting, and copies share what it found.
class Domain {
 public:
  // `sizes` has each dimension's number of values. Their product is below 2^63.
  Domain(std::vector<uint32_t> sizes, std::vector<Constraint> constraints);

  [[nodiscard]] const std::vector<uint32_t>& sizes() const { return sizes_; }
  [[nodiscard]] bool allows(const Choice& choice) const;

  // How many combinations are allowed. Empty if that takes too much work to tell.
  [[nodiscard]] std::optional<uint64_t> count() const;
  // All the allowed combinations, with the first dimension changing slowest. Returns false, without any call, if they
  // are too many or take too much work to find. It tries harder than count(), and never fails if the product of the
  // sizes is at most 2^24.
  bool for_each(const std::function<void(const Choice&)>& visit) const;
  // A random allowed combination. Empty if there is none, or if none was found; count() tells which.
  [[nodiscard]] std::optional<Choice> draw(std::mt19937_64& random) const;
  // Up to `count` draws, which may repeat. It stops early once it has tested constraints about `tests` times.
  [[nodiscard]] std::vector<Choice> draw_many(std::mt19937_64& random, size_t count, int64_t tests) const;
  // A random allowed combination that shares most of its values with `choice`, or all of them. Dimensions that a
  // constraint ties together change together. Empty if a short try found none.
  [[nodiscard]] std::optional<Choice> draw_near(std::mt19937_64& random, Choice choice) const;

 private:
  std::optional<Choice> draw_within(std::mt19937_64& random, int64_t& tests) const;

  std::vector<uint32_t> sizes_;
  std::vector<Constraint> constraints_;
  std::vector<std::shared_ptr<const DomainGroup>> groups_;
  bool is_empty_ = false;  // known to allow nothing
};

}  // namespace runner
