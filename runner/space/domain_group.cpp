// Plans a group's steps, builds its graph, and walks it.
#include "runner/space/domain_group.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

namespace runner {
namespace {

// A test of a constraint takes up to 1 µs, and looking up an earlier answer about 20 ns. An edge takes 16 bytes.
constexpr double most_graph_tests = 3e6;
constexpr double most_graph_lookups = 4e7;
constexpr double most_graph_edges = 1.5e6;
constexpr uint64_t most_remembered_answers = 1U << 22U;

// Numbers the combinations of some dimensions, counting values that are ruled out too.
uint64_t pack_values(const std::vector<size_t>& dimensions, const std::vector<uint32_t>& sizes, const Choice& choice) {
  uint64_t key = 0;
  for (const size_t dimension : dimensions) key = key * sizes[dimension] + choice[dimension];
  return key;
}

void unpack_values(const std::vector<size_t>& dimensions, const std::vector<uint32_t>& sizes, uint64_t key,
                   Choice& choice) {
  for (size_t i = dimensions.size(); i-- > 0;) {
    choice[dimensions[i]] = static_cast<uint32_t>(key % sizes[dimensions[i]]);
    key /= sizes[dimensions[i]];
  }
}

// Tests a step's constraints, and remembers the answers of those that will meet the same values again.
class ConstraintMemo {
 public:
  ConstraintMemo(const std::vector<Constraint>& constraints, const std::vector<uint32_t>& sizes, double visits)
      : constraints_(constraints), sizes_(sizes) {
    for (const Constraint& constraint : constraints) {
      uint64_t cases = 1;
      for (const size_t dimension : constraint.dimensions) cases *= sizes[dimension];
      const bool remember = cases <= most_remembered_answers && static_cast<double>(cases) < visits;
      answers_.emplace_back(remember ? cases : 0);
    }
  }

  [[nodiscard]] bool remembers_first() const { return answers_.empty() || !answers_.front().empty(); }

  bool all_hold(const Choice& choice, double& tests_left) {
    for (size_t i = 0; i < constraints_.size(); ++i) {
      Answer unremembered = Answer::unknown;
      Answer& answer =
          answers_[i].empty() ? unremembered : answers_[i][pack_values(constraints_[i].dimensions, sizes_, choice)];
      if (answer == Answer::unknown) {
        answer = constraints_[i].holds(choice) ? Answer::yes : Answer::no;
        --tests_left;
      }
      if (answer == Answer::no) return false;
    }
    return true;
  }

 private:
  enum class Answer : uint8_t { unknown, yes, no };
  const std::vector<Constraint>& constraints_;
  const std::vector<uint32_t>& sizes_;
  std::vector<std::vector<Answer>> answers_;
};

}  // namespace

DomainGroup::DomainGroup(std::vector<uint32_t> sizes, std::vector<size_t> dimensions,
                         std::vector<Constraint> constraints, double effort)
    : sizes_(std::move(sizes)), dimensions_(std::move(dimensions)), constraints_(std::move(constraints)) {
  filter_values();
  if (combinations(dimensions_) == 0) return;
  plan_steps();
  build(effort);
}

uint64_t DomainGroup::combinations(const std::vector<size_t>& dimensions) const {
  uint64_t product = 1;
  for (const size_t dimension : dimensions) product *= values_[dimension].size();
  return product;
}

void DomainGroup::assign(const std::vector<size_t>& dimensions, uint64_t combination, Choice& choice) const {
  for (size_t i = dimensions.size(); i-- > 0;) {
    const auto& values = values_[dimensions[i]];
    choice[dimensions[i]] = values[combination % values.size()];
    combination /= values.size();
  }
}

uint64_t DomainGroup::combination_of(const std::vector<size_t>& dimensions, const Choice& choice) const {
  uint64_t combination = 0;
  for (const size_t dimension : dimensions) {
    const auto& values = values_[dimension];
    const auto position = static_cast<size_t>(std::ranges::lower_bound(values, choice[dimension]) - values.begin());
    combination = combination * values.size() + std::min(position, values.size() - 1);
  }
  return combination;
}

void DomainGroup::filter_values() {
  values_.resize(sizes_.size());
  for (const size_t dimension : dimensions_) {
    values_[dimension].resize(sizes_[dimension]);
    std::iota(values_[dimension].begin(), values_[dimension].end(), 0U);
  }
  Choice choice(sizes_.size());
  for (const Constraint& constraint : constraints_) {
    if (constraint.dimensions.size() != 1) continue;
    const size_t dimension = constraint.dimensions.front();
    std::erase_if(values_[dimension], [&](uint32_t value) {
      choice[dimension] = value;
      return !constraint.holds(choice);
    });
  }
}

// An estimate, which is never 0.
double DomainGroup::pass_rate(const Constraint& constraint) const {
  const uint64_t cases = combinations(constraint.dimensions);
  const uint64_t samples = std::min<uint64_t>(cases, 256);
  std::mt19937_64 random(cases);
  Choice choice(sizes_.size());
  double passed = 0.5;
  for (uint64_t i = 0; i < samples; ++i) {
    assign(constraint.dimensions, samples == cases ? i : random() % cases, choice);
    if (constraint.holds(choice)) ++passed;
  }
  return passed / static_cast<double>(samples);
}

// Each step completes the constraint that needs the fewest new combinations, with a preference for strict ones.
void DomainGroup::plan_steps() {
  if (dimensions_.size() == 1) {
    steps_.push_back({dimensions_, combinations(dimensions_), {}, {}});
    return;
  }
  using Rated = std::pair<double, const Constraint*>;
  std::vector<Rated> waiting;
  for (const Constraint& constraint : constraints_)
    if (constraint.dimensions.size() > 1) waiting.emplace_back(pass_rate(constraint), &constraint);
  std::ranges::stable_sort(waiting, {}, &Rated::first);

  std::vector<bool> assigned(sizes_.size());
  const auto missing = [&](const Rated& rated) {
    std::vector<size_t> dimensions = rated.second->dimensions;
    std::erase_if(dimensions, [&](size_t dimension) { return assigned[dimension]; });
    return dimensions;
  };
  const auto price = [&](const Rated& rated) {
    return static_cast<double>(combinations(missing(rated))) * std::sqrt(rated.first);
  };
  while (!waiting.empty()) {
    Step& step = steps_.emplace_back();
    step.dimensions = missing(*std::ranges::min_element(waiting, {}, price));
    step.combinations = combinations(step.dimensions);
    for (const size_t dimension : step.dimensions) assigned[dimension] = true;
    for (const Rated& rated : waiting)
      if (missing(rated).empty()) step.constraints.push_back(*rated.second);
    std::erase_if(waiting, [&](const Rated& rated) { return missing(rated).empty(); });
    std::ranges::copy_if(dimensions_, std::back_inserter(step.carried), [&](size_t dimension) {
      return assigned[dimension] && std::ranges::any_of(waiting, [&](const Rated& rated) {
               return std::ranges::count(rated.second->dimensions, dimension) > 0;
             });
    });
  }
}

void DomainGroup::build(double effort) {
  // A lone dimension has nothing left to test, and its graph is only as long as its list of values.
  if (dimensions_.size() == 1) effort = HUGE_VAL;
  Limits left{effort * most_graph_tests, effort * most_graph_lookups, effort * most_graph_edges};
  std::vector<uint64_t> nodes{0};
  while (layers_.size() < steps_.size())
    if (!add_layer(nodes, left)) break;
  count_ways(nodes.size());
}

// `nodes` holds the packed values that each node carries. They are replaced by the next layer's.
bool DomainGroup::add_layer(std::vector<uint64_t>& nodes, Limits& left) {
  const Step& step = steps_[layers_.size()];
  const double visits = static_cast<double>(nodes.size()) * static_cast<double>(step.combinations);
  ConstraintMemo memo(step.constraints, sizes_, visits);
  if (visits > (memo.remembers_first() ? left.lookups : left.tests)) return false;
  left.lookups -= visits;

  Layer layer;
  std::vector<uint64_t> targets;
  Choice choice(sizes_.size());
  for (const uint64_t node : nodes) {
    layer.starts.push_back(layer.edges.size());
    if (!layers_.empty()) unpack_values(steps_[layers_.size() - 1].carried, sizes_, node, choice);
    for (uint64_t combination = 0; combination < step.combinations; ++combination) {
      if (left.tests < 0 || left.edges < 0) return false;
      assign(step.dimensions, combination, choice);
      if (!memo.all_hold(choice, left.tests)) continue;
      layer.edges.push_back({static_cast<uint32_t>(combination), 0, 0});
      targets.push_back(pack_values(step.carried, sizes_, choice));
      --left.edges;
    }
  }
  layer.starts.push_back(layer.edges.size());

  nodes = targets;
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  for (size_t i = 0; i < targets.size(); ++i)
    layer.edges[i].target = static_cast<uint32_t>(std::ranges::lower_bound(nodes, targets[i]) - nodes.begin());
  layers_.push_back(std::move(layer));
  return true;
}

// Works back from the last layer, and drops the edges that lead nowhere.
void DomainGroup::count_ways(size_t last_nodes) {
  std::vector<uint64_t> ways_after(last_nodes, 1);
  for (size_t i = layers_.size(); i-- > 0;) {
    const Layer& layer = layers_[i];
    Layer kept;
    std::vector<uint64_t> ways(layer.starts.size() - 1);
    for (size_t node = 0; node < ways.size(); ++node) {
      kept.starts.push_back(kept.edges.size());
      for (size_t at = layer.starts[node]; at < layer.starts[node + 1]; ++at) {
        const Edge& edge = layer.edges[at];
        if (ways_after[edge.target] == 0) continue;
        ways[node] += ways_after[edge.target];
        kept.edges.push_back({edge.combination, edge.target, ways[node]});
      }
    }
    kept.starts.push_back(kept.edges.size());
    layers_[i] = std::move(kept);
    ways_after = std::move(ways);
  }
}

std::optional<uint64_t> DomainGroup::count() const {
  if (steps_.empty() || (!layers_.empty() && layers_.front().edges.empty())) return 0;
  if (layers_.size() < steps_.size()) return std::nullopt;
  return layers_.front().edges.back().ways;
}

void DomainGroup::for_each(const std::function<void(const Choice&)>& visit) const {
  Choice choice(sizes_.size());
  if (!layers_.empty()) visit_from(0, 0, choice, visit);
}

void DomainGroup::visit_from(size_t layer, size_t node, Choice& choice,
                             const std::function<void(const Choice&)>& visit) const {
  if (layer == layers_.size()) return visit(choice);
  for (size_t at = layers_[layer].starts[node]; at < layers_[layer].starts[node + 1]; ++at) {
    const Edge& edge = layers_[layer].edges[at];
    assign(steps_[layer].dimensions, edge.combination, choice);
    visit_from(layer + 1, edge.target, choice, visit);
  }
}

// Each value is drawn from the first 1, 2, 4 or more of its dimension's values.
uint64_t DomainGroup::early_combination(std::mt19937_64& random, const std::vector<size_t>& dimensions) const {
  uint64_t combination = 0;
  for (const size_t dimension : dimensions) {
    const uint64_t size = values_[dimension].size();
    const uint64_t reach = std::min(size, uint64_t{1} << (random() % (std::bit_width(size) + 1)));
    combination = combination * size + random() % reach;
  }
  return combination;
}

// Goes through the steps once.
bool DomainGroup::walk(std::mt19937_64& random, Choice& choice, const Walk& how, int64_t& tests) const {
  const auto keeps = [&](size_t step) { return how.only_step && step != *how.only_step; };
  size_t node = 0;
  for (size_t i = 0; i < layers_.size(); ++i) {
    const Layer& layer = layers_[i];
    const auto edges = std::span(layer.edges).subspan(layer.starts[node], layer.starts[node + 1] - layer.starts[node]);
    const uint64_t present = keeps(i) ? combination_of(steps_[i].dimensions, choice) : UINT64_MAX;
    auto edge = std::ranges::lower_bound(edges, present, {}, &Edge::combination);
    if (edge == edges.end() || edge->combination != present)
      edge = std::ranges::upper_bound(edges, random() % edges.back().ways, {}, &Edge::ways);
    assign(steps_[i].dimensions, edge->combination, choice);
    node = edge->target;
  }
  for (size_t i = layers_.size(); i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    const auto passes = [&](uint64_t combination) {
      assign(step.dimensions, combination, choice);
      return std::ranges::all_of(step.constraints, [&](const Constraint& constraint) {
        --tests;
        return constraint.holds(choice);
      });
    };
    bool passed = keeps(i) && passes(combination_of(step.dimensions, choice));
    for (uint64_t left = std::min(how.tries, 2 * step.combinations); !passed && left > 0 && tests > 0; --left)
      passed =
          passes(how.favours_early_values ? early_combination(random, step.dimensions) : random() % step.combinations);
    if (!passed) return false;
  }
  return true;
}

// Starting over at every failed test gives exactly uniform draws, so that comes first. Then each step gets more and
// more tries. That gets through several strict steps in a row, but favours values that leave later steps little choice.
// The last resort is to favour the first values, which are usually small, as `a * b * c == 4096` needs them.
bool DomainGroup::draw(std::mt19937_64& random, Choice& choice, int64_t& tests) const {
  constexpr uint64_t uniform_walks = 2000;
  constexpr int64_t tests_before_last_resort = 3'000'000;
  const int64_t last_resort = tests - tests_before_last_resort;
  for (uint64_t walks = 0; tests > 0; ++walks) {
    const uint64_t doublings = walks < uniform_walks ? 0 : std::min<uint64_t>((walks - uniform_walks) / 8, 30);
    if (walk(random, choice, {std::nullopt, uint64_t{1} << doublings, tests < last_resort && walks % 2 == 0}, tests))
      return true;
  }
  return false;
}

bool DomainGroup::draw_near(std::mt19937_64& random, Choice& choice, int64_t& tests) const {
  return walk(random, choice, {random() % steps_.size(), UINT64_MAX, false}, tests);
}

}  // namespace runner
