#include "runner/diagnose/sites.hpp"

#include <algorithm>
#include <set>

namespace runner {
namespace {

// For each traced operation, whether it is a kernel that ran beside another for much of its time.
std::vector<bool> kernels_in_company(const Trace& trace, const Plan& plan) {
  std::vector<size_t> kernels;
  for (size_t i = 0; i < trace.size(); ++i) {
    if (is_kernel(trace[i], plan)) kernels.push_back(i);
  }
  std::ranges::sort(kernels, {}, [&](size_t i) { return trace[i].start_us; });
  std::vector<bool> in_company(trace.size());
  std::vector<size_t> running;
  for (const size_t i : kernels) {
    std::erase_if(running, [&](size_t other) { return trace[other].end_us <= trace[i].start_us; });
    for (const size_t other : running) {
      const double together_us = std::min(trace[other].end_us, trace[i].end_us) - trace[i].start_us;
      for (const size_t one : {i, other})
        in_company[one] = in_company[one] || together_us > 0.1 * (trace[one].end_us - trace[one].start_us);
    }
    running.push_back(i);
  }
  return in_company;
}

class Sites {
 public:
  explicit Sites(const Evidence& evidence) {
    const Plan& plan = evidence.plan;
    for_each_timed(plan, [&](const Operation& operation) { site_of(operation); });
    if (evidence.traced == nullptr) return;
    const Trace& trace = evidence.traced->typical;
    const std::vector<bool> in_company = kernels_in_company(trace, plan);
    for (size_t i = 0; i < trace.size(); ++i) {
      const Operation& step = plan.steps[trace[i].step];
      const auto* graph = std::get_if<GraphLaunch>(&step.action);
      Site* site =
          graph != nullptr ? site_in(plan.graphs[graph->graph], trace[i].part.value_or(DeviceWork())) : site_of(step);
      if (site == nullptr) continue;
      const double duration_us = trace[i].end_us - trace[i].start_us;
      ++site->launches;
      site->traced_us = evidence.within_whole(site->traced_us + duration_us);
      if (!in_company[i]) site->alone_us += duration_us;
    }
  }

  std::vector<Site> all;

 private:
  Site* site_of(const Operation& operation) {
    const auto* launch = std::get_if<Launch>(&operation.action);
    if (launch == nullptr) return nullptr;
    const auto coverage = coverage_of(*launch).value_or(Coverage());
    const auto [place, added] = places_.try_emplace(
        {operation.span.offset, launch->grid, launch->block, coverage.covered < coverage.n}, all.size());
    return added ? &all.emplace_back(Site{&operation}) : &all[place->second];
  }

  // The trace doesn't say which step of a graph a kernel is, so it has to be the only one of its shape.
  Site* site_in(const Graph& graph, const DeviceWork& kernel) {
    const auto [known, added] = in_graphs_.try_emplace({&graph, kernel.grid, kernel.block});
    if (!added) return known->second;
    std::set<Site*> alike;
    for (const Operation& operation : graph.operations) {
      const auto* launch = std::get_if<Launch>(&operation.action);
      if (launch != nullptr && launch->grid == kernel.grid && launch->block == kernel.block)
        alike.insert(site_of(operation));
    }
    return known->second = alike.size() == 1 ? *alike.begin() : nullptr;
  }

  std::map<std::tuple<size_t, Extents, Extents, bool>, size_t> places_;
  std::map<std::tuple<const Graph*, Extents, Extents>, Site*> in_graphs_;
};

}  // namespace

std::vector<Site> launch_sites(const Evidence& evidence) { return Sites(evidence).all; }

}  // namespace runner
