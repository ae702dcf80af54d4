// Numbers the points of a sweep, and converts between a point's number and its parameters. A point is one combination
// of values of the experiment's axes. The first axis changes slowest.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runner/experiment/experiment.hpp"

namespace runner {

using PointIndex = uint64_t;

// A new value for one parameter, as `baseline`, `against` and `at` give it.
struct Replacement {
  size_t parameter;
  Value value;
  Span span;
};

// All the points of an experiment, before any are filtered out. The experiment must outlive it.
class Space {
 public:
  explicit Space(const Experiment& experiment);

  [[nodiscard]] const Experiment& experiment() const { return *experiment_; }
  [[nodiscard]] PointIndex size() const { return size_; }
  // Which row of an axis a point has.
  [[nodiscard]] size_t row(PointIndex point, size_t axis) const;
  [[nodiscard]] const Value& value(PointIndex point, size_t parameter) const;

  // The number of points that --set leaves, and the nth of them. Without --set, that is every point.
  [[nodiscard]] PointIndex chosen_count() const;
  [[nodiscard]] PointIndex chosen(PointIndex ordinal) const;

  // The point with these parameters replaced. Throws InputError if a value isn't on its axis.
  [[nodiscard]] PointIndex replaced(PointIndex point, const std::vector<Replacement>& replacements) const;

  [[nodiscard]] PointIndex with_row(PointIndex point, size_t axis, size_t new_row) const;

  // The point with the first row on each of these axes. It is the same for all points that differ only on them.
  [[nodiscard]] PointIndex without(PointIndex point, const std::vector<size_t>& axes) const;

  // The replicate axes: those that no expression uses, so that they only repeat a measurement.
  [[nodiscard]] const std::vector<size_t>& replicate_axes() const { return replicate_axes_; }

  // A number that is equal for two points only if they have the same row on every replicate axis.
  [[nodiscard]] PointIndex replicate_number(PointIndex point) const;

  // A point's parameters as text: "n=1024, block=64".
  // The parameters of the axes in `except` are left out.
  [[nodiscard]] std::string describe(PointIndex point, const std::vector<size_t>& except = {}) const;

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
