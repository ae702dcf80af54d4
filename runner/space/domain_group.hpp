// The part of a Domain that handles one group of dimensions, which no constraint links to any other group.
//
// The dimensions get their values in steps, and each step tests the constraints that it completes. The ways through
// the steps form a layered graph, a decision diagram. Partial combinations share a node if they agree in all that later
// constraints read, so a chain of constraints stays small however many combinations it allows. If a layer would take
// too much work, the graph ends there, and draws find the remaining steps' values by trial.
#pragma once

#include "runner/space/domain.hpp"

namespace runner {

class DomainGroup {
 public:
  // `sizes` covers the whole domain, and so does every Choice here. `effort` multiplies the limits on work.
  DomainGroup(std::vector<uint32_t> sizes, std::vector<size_t> dimensions, std::vector<Constraint> constraints,
              double effort);

  // The same group, built again with higher limits.
  [[nodiscard]] DomainGroup with_effort(double effort) const { return {sizes_, dimensions_, constraints_, effort}; }

  [[nodiscard]] const std::vector<size_t>& dimensions() const { return dimensions_; }
  // Empty if the graph is incomplete.
  [[nodiscard]] std::optional<uint64_t> count() const;
  // Visits the allowed combinations in no particular order, with 0 for other dimensions. The graph must be complete.
  void for_each(const std::function<void(const Choice&)>& visit) const;

  // These set the group's dimensions in `choice`, and take the tests that they make from `tests`. They return false if
  // those run out. count() must not be 0.
  bool draw(std::mt19937_64& random, Choice& choice, int64_t& tests) const;
  // Draws one step anew, and keeps the values of each other step if they are still allowed.
  bool draw_near(std::mt19937_64& random, Choice& choice, int64_t& tests) const;

 private:
  struct Edge {
    uint32_t combination = 0;  // of the step's dimensions
    uint32_t target = 0;       // a node of the next layer
    uint64_t ways = 0;         // the paths to the graph's end through this edge and the node's earlier edges
  };
  struct Step {
    std::vector<size_t> dimensions;
    uint64_t combinations = 1;
    std::vector<Constraint> constraints;
    std::vector<size_t> carried;  // the dimensions of this and earlier steps that later constraints read
  };
  struct Layer {
    std::vector<size_t> starts;  // of each node's edges, and then their end
    std::vector<Edge> edges;
  };
  struct Walk {
    std::optional<size_t> only_step;  // if set, the other steps first try the values that they have
    uint64_t tries = 1;               // of random combinations, for each step past the graph's end
    bool favours_early_values = false;
  };
  struct Limits {
    double tests = 0;
    double lookups = 0;
    double edges = 0;
  };

  void filter_values();
  void plan_steps();
  [[nodiscard]] double pass_rate(const Constraint& constraint) const;
  void build(double effort);
  bool add_layer(std::vector<uint64_t>& nodes, Limits& left);
  void count_ways(size_t last_nodes);

  [[nodiscard]] uint64_t combinations(const std::vector<size_t>& dimensions) const;
  void assign(const std::vector<size_t>& dimensions, uint64_t combination, Choice& choice) const;
  [[nodiscard]] uint64_t combination_of(const std::vector<size_t>& dimensions, const Choice& choice) const;
  void visit_from(size_t layer, size_t node, Choice& choice, const std::function<void(const Choice&)>& visit) const;
  uint64_t early_combination(std::mt19937_64& random, const std::vector<size_t>& dimensions) const;
  bool walk(std::mt19937_64& random, Choice& choice, const Walk& how, int64_t& tests) const;

  std::vector<uint32_t> sizes_;
  std::vector<size_t> dimensions_;
  std::vector<Constraint> constraints_;
  std::vector<std::vector<uint32_t>> values_;  // of each dimension, less those that its own constraints rule out
  std::vector<Step> steps_;
  std::vector<Layer> layers_;  // for as many steps as the limits allowed
};

}  // namespace runner
