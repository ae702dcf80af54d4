// Splits a domain into independent groups of dimensions, and combines their counts, lists and draws.
#include "runner/space/domain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runner/space/domain_group.hpp"

namespace runner {
namespace {

// A draw misses a constraint that holds for one combination in a million once in 400 times.
constexpr int64_t most_tests_in_draw = 6'000'000;
constexpr int64_t most_tests_in_near_draw = 30;
constexpr uint64_t most_listed_combinations = 1U << 24U;
constexpr double effort_of_listing = 3;

// Gives the same label to the dimensions that constraints link, directly or through other dimensions.
std::vector<size_t> label_linked_dimensions(size_t count, const std::vector<Constraint>& constraints) {
  std::vector<size_t> labels(count);
  std::iota(labels.begin(), labels.end(), 0);
  for (const Constraint& constraint : constraints)
    for (const size_t dimension : constraint.dimensions)
      std::ranges::replace(labels, size_t{labels[dimension]}, size_t{labels[constraint.dimensions.front()]});
  return labels;
}

// The positions of a complete group's combinations in the order of all the domain's combinations.
std::vector<uint64_t> positions_of_group(const DomainGroup& group, const std::vector<uint32_t>& sizes) {
  std::vector<uint64_t> positions;
  group.for_each([&](const Choice& choice) {
    uint64_t position = 0;
    for (size_t i = 0; i < sizes.size(); ++i) position = position * sizes[i] + choice[i];
    positions.push_back(position);
  });
  return positions;
}

DomainGroup rebuild_for_listing(const DomainGroup& group, const std::vector<uint32_t>& sizes) {
  uint64_t product = 1;
  for (const size_t dimension : group.dimensions()) product *= sizes[dimension];
  return group.with_effort(product <= most_listed_combinations ? HUGE_VAL : effort_of_listing);
}

}  // namespace

Domain::Domain(std::vector<uint32_t> sizes, std::vector<Constraint> constraints)
    : sizes_(std::move(sizes)), constraints_(std::move(constraints)), is_empty_(std::ranges::count(sizes_, 0U) > 0) {
  // A dimension with one value links nothing, since that value is always in place.
  for (Constraint& constraint : constraints_) {
    auto& dimensions = constraint.dimensions;
    std::erase_if(dimensions, [&](size_t dimension) { return sizes_[dimension] == 1; });
    std::ranges::sort(dimensions);
    dimensions.erase(std::ranges::unique(dimensions).begin(), dimensions.end());
    if (dimensions.empty() && !is_empty_) is_empty_ = !constraint.holds(Choice(sizes_.size()));
  }
  const std::vector<size_t> labels = label_linked_dimensions(sizes_.size(), constraints_);
  for (size_t label = 0; label < sizes_.size() && !is_empty_; ++label) {
    if (labels[label] != label || sizes_[label] == 1) continue;
    std::vector<size_t> dimensions;
    for (size_t i = 0; i < labels.size(); ++i)
      if (labels[i] == label) dimensions.push_back(i);
    std::vector<Constraint> own;
    std::ranges::copy_if(constraints_, std::back_inserter(own), [&](const Constraint& constraint) {
      return !constraint.dimensions.empty() && labels[constraint.dimensions.front()] == label;
    });
    groups_.push_back(std::make_shared<const DomainGroup>(sizes_, std::move(dimensions), std::move(own), 1));
    is_empty_ = groups_.back()->count() == 0;
  }
}

bool Domain::allows(const Choice& choice) const {
  return std::ranges::equal(choice, sizes_, std::less{}) &&
         std::ranges::all_of(constraints_, [&](const Constraint& constraint) { return constraint.holds(choice); });
}

std::optional<uint64_t> Domain::count() const {
  if (is_empty_) return 0;
  uint64_t product = 1;
  for (const auto& group : groups_) {
    const auto count = group->count();
    if (!count) return std::nullopt;
    product *= *count;
  }
  return product;
}

bool Domain::for_each(const std::function<void(const Choice&)>& visit) const {
  if (is_empty_) return true;
  auto groups = groups_;
  uint64_t total = 1;
  for (auto& group : groups) {
    if (!group->count()) group = std::make_shared<const DomainGroup>(rebuild_for_listing(*group, sizes_));
    const auto count = group->count();
    if (!count) return false;
    if (*count == 0) return true;
    total *= *count;
  }
  if (total > most_listed_combinations) return false;

  std::vector<uint64_t> positions{0};
  for (const auto& group : groups) {
    const std::vector<uint64_t> own = positions_of_group(*group, sizes_);
    std::vector<uint64_t> sums;
    sums.reserve(positions.size() * own.size());
    for (const uint64_t position : positions)
      for (const uint64_t offset : own) sums.push_back(position + offset);
    positions = std::move(sums);
  }
  std::ranges::sort(positions);
  Choice choice(sizes_.size());
  for (uint64_t position : positions) {
    for (size_t i = sizes_.size(); i-- > 0; position /= sizes_[i])
      choice[i] = static_cast<uint32_t>(position % sizes_[i]);
    visit(choice);
  }
  return true;
}

std::optional<Choice> Domain::draw_within(std::mt19937_64& random, int64_t& tests) const {
  if (is_empty_) return std::nullopt;
  Choice choice(sizes_.size());
  for (const auto& group : groups_)
    if (!group->draw(random, choice, tests)) return std::nullopt;
  return choice;
}

std::optional<Choice> Domain::draw(std::mt19937_64& random) const {
  int64_t tests = most_tests_in_draw;
  return draw_within(random, tests);
}

std::vector<Choice> Domain::draw_many(std::mt19937_64& random, size_t count, int64_t tests) const {
  std::vector<Choice> choices;
  while (choices.size() < count) {
    auto choice = draw_within(random, tests);
    if (!choice) break;
    choices.push_back(std::move(*choice));
  }
  return choices;
}

std::optional<Choice> Domain::draw_near(std::mt19937_64& random, Choice choice) const {
  if (is_empty_ || groups_.empty()) return std::nullopt;
  int64_t tests = most_tests_in_near_draw;
  if (!groups_[random() % groups_.size()]->draw_near(random, choice, tests) || !allows(choice)) return std::nullopt;
  return choice;
}

}  // namespace runner
