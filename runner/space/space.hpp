// Every combination of an experiment's axes, numbered with the first axis changing slowest.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runner/experiment/experiment.hpp"

namespace runner {

using PointIndex = uint64_t;

struct Replacement {
  size_t parameter;
  Value value;
  Span span;
};

class Space {
 public:
  explicit Space(const Experiment& experiment);

  [[nodiscard]] const Experiment& experiment() const { return *experiment_; }
  [[nodiscard]] PointIndex size() const { return size_; }
  [[nodiscard]] size_t row(PointIndex point, size_t axis) const;
  [[nodiscard]] const Value& value(PointIndex point, size_t parameter) const;

  // The points that --set leaves, in order. Without it, that is all of them.
  [[nodiscard]] PointIndex chosen_count() const;
  [[nodiscard]] PointIndex chosen(PointIndex ordinal) const;

  // The point with these parameters replaced. Throws InputError if a value isn't on its axis.
  [[nodiscard]] PointIndex replaced(PointIndex point, const std::vector<Replacement>& replacements) const;

  [[nodiscard]] PointIndex with_row(PointIndex point, size_t axis, size_t new_row) const;

  // The axes that nothing refers to.
  [[nodiscard]] const std::vector<size_t>& replicate_axes() const { return replicate_axes_; }

  // Differs between points that differ on one of those.
  [[nodiscard]] PointIndex replicate_number(PointIndex point) const;

  // "n=1024, block=64"
  [[nodiscard]] std::string describe(PointIndex point) const;

 private:
  [[nodiscard]] const std::vector<size_t>& rows_with(const Replacement& replacement) const;

  const Experiment* experiment_;
  std::vector<PointIndex> strides_;
  PointIndex size_ = 1;
  std::vector<size_t> replicate_axes_;
  // For each parameter, filled in when it is first replaced.
  mutable std::vector<std::unordered_map<std::string, std::vector<size_t>>> rows_by_value_;
};

}  // namespace runner
