// Predicts what each step takes of the host and of the GPU, from a model's figures.
#pragma once

#include "runner/device/model/model.hpp"
#include "runner/schedule/placement.hpp"

namespace runner {

// When each of a graph's operations runs, from the graph's start.
std::vector<Placement> place_graph(const Plan& plan, const Graph& graph, const Model& model);

// What a model predicts for each timed step, run alone. Throws PointError if a step gives it nothing to predict from.
std::vector<Cost> costs_of(const Plan& plan, const Model& model);

}  // namespace runner
