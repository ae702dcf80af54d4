#include "runner/space/space.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "runner/support/text.hpp"

namespace runner {

Space::Space(const Experiment& experiment)
    : experiment_(&experiment), strides_(experiment.axes.size()), rows_by_value_(experiment.parameters.size()) {
  for (size_t axis = experiment.axes.size(); axis-- > 0;) {
    strides_[axis] = size_;
    size_ *= experiment.axes[axis].rows;
    const auto referred_to = [&](size_t parameter) { return experiment.parameters[parameter].referred_to; };
    if (std::ranges::none_of(experiment.axes[axis].parameters, referred_to)) replicate_axes_.push_back(axis);
  }
}

size_t Space::row(PointIndex point, size_t axis) const { return point / strides_[axis] % experiment_->axes[axis].rows; }

const Value& Space::value(PointIndex point, size_t parameter) const {
  const Parameter& declared = experiment_->parameters[parameter];
  return declared.values[row(point, declared.axis)];
}

PointIndex Space::chosen_count() const {
  PointIndex count = 1;
  for (const Axis& axis : experiment_->axes) count *= axis.chosen_rows.size();
  return count;
}

PointIndex Space::chosen(PointIndex ordinal) const {
  PointIndex point = 0;
  for (size_t axis = strides_.size(); axis-- > 0;) {
    const std::vector<size_t>& rows = experiment_->axes[axis].chosen_rows;
    point += rows[ordinal % rows.size()] * strides_[axis];
    ordinal /= rows.size();
  }
  return point;
}

const std::vector<size_t>& Space::rows_with(const Replacement& replacement) const {
  const Parameter& parameter = experiment_->parameters[replacement.parameter];
  auto& rows_by_value = rows_by_value_[replacement.parameter];
  if (rows_by_value.empty()) {
    for (size_t row = 0; row < parameter.values.size(); ++row) {
      rows_by_value[to_text(parameter.values[row])].push_back(row);
    }
  }
  const std::string wanted = to_text(canonical(replacement.value));
  if (const auto found = rows_by_value.find(wanted); found != rows_by_value.end()) return found->second;
  if (std::ranges::any_of(parameter.values, is_unknown)) throw AlreadyReported();

  constexpr size_t most_offered = 100;
  Words known;
  for (size_t row = 0; row < std::min(parameter.values.size(), most_offered); ++row) {
    if (std::string text = to_text(parameter.values[row]); !contains(known, text)) known.push_back(std::move(text));
  }
  throw InputError(replacement.span, fmt::format("no such value of '{}': {}{}", parameter.name, wanted,
                                                 suggestion_or_choices(wanted, known)));
}

PointIndex Space::replaced(PointIndex point, const std::vector<Replacement>& replacements) const {
  for (const Replacement& replacement : replacements) {
    const size_t axis = experiment_->parameters[replacement.parameter].axis;
    std::vector<size_t> rows = rows_with(replacement);
    for (const Replacement& other : replacements) {
      if (&other == &replacement || experiment_->parameters[other.parameter].axis != axis) continue;
      const std::vector<size_t>& allowed = rows_with(other);
      std::erase_if(rows, [&](size_t row) { return !std::ranges::binary_search(allowed, row); });
    }
    if (rows.size() != 1) {
      throw InputError(
          replacement.span,
          rows.empty()
              ? "no row of this axis has all these values"
              : fmt::format("{} rows of this lockstep axis match; add a parameter that tells them apart", rows.size()));
    }
    point = with_row(point, axis, rows[0]);
  }
  return point;
}

PointIndex Space::with_row(PointIndex point, size_t axis, size_t new_row) const {
  return point - row(point, axis) * strides_[axis] + new_row * strides_[axis];
}

PointIndex Space::without(PointIndex point, const std::vector<size_t>& axes) const {
  for (const size_t axis : axes) point = with_row(point, axis, 0);
  return point;
}

PointIndex Space::replicate_number(PointIndex point) const { return point - without(point, replicate_axes_); }

std::string Space::describe(PointIndex point, const std::vector<size_t>& except) const {
  Words parts;
  for (size_t parameter = 0; parameter < experiment_->parameters.size(); ++parameter) {
    const Parameter& declared = experiment_->parameters[parameter];
    if (std::ranges::find(except, declared.axis) != except.end()) continue;
    parts.push_back(fmt::format("{}={}", declared.name, to_text(value(point, parameter))));
  }
  return joined(parts);
}

}  // namespace runner
