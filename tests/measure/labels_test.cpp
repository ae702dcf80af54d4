#include "runner/measure/labels.hpp"

#include <fmt/format.h>

#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

// A kernel of one thread, as a tracer reports it.
DeviceWork traced_kernel(std::optional<size_t> step, Period time, int stream,
                         std::optional<size_t> step_in_graph = std::nullopt) {
  DeviceWork work;
  work.name = "symbol";
  work.grid = work.block = {1, 1, 1};
  work.stream = fmt::format("stream {}", stream);
  work.time = time;
  work.step = step;
  work.step_in_graph = step_in_graph;
  return work;
}

// "name in stream, line", for each piece of work.
std::string labels_of(const Plan& plan, Timeline& timeline) {
  label_with_steps(plan, timeline);
  Words labels;
  for (const DeviceWork& work : timeline.work) {
    const Operation* operation = operation_of(plan, work);
    labels.push_back(fmt::format("{} in {}, {}", work.name, work.stream, operation != nullptr ? operation->line : 0));
  }
  return joined(labels, "; ");
}

TEST_CASE("a graph's nodes get their own lines and streams, whichever starts first") {
  const Plan plan = plan_of(R"(streams: [s, t]
events: [fork, join]
steps:
  stream: s
  graph:
    - [record: fork, {wait: fork, stream: t}]
    - {launch: empty, grid: 1, block: 1}
    - {launch: spin, grid: 1, block: 1, args: [1ms], stream: t}
    - [{record: join, stream: t}, wait: join]
)");
  Timeline timeline{{traced_kernel(0, {0, 9}, 20, 3), traced_kernel(0, {1, 5}, 21, 2)}, {}, {}};
  CHECK(labels_of(plan, timeline) == "empty in s, 7; spin in t, 8");
  CHECK(concurrency_of(timeline) == 2);
}

TEST_CASE("kernels that run in turn don't overlap, whatever their timestamps say") {
  const Plan plan = plan_of("steps: {graph: {repeat: 3, do: {launch: empty, grid: 1, block: 1}}}");
  Timeline timeline{
      {traced_kernel(0, {0, 2}, 7, 0), traced_kernel(0, {0.5, 3}, 7, 1), traced_kernel(0, {1, 4}, 7, 2)}, {}, {}};
  label_with_steps(plan, timeline);
  CHECK(concurrency_of(timeline) == 1);
  CHECK(overlap_of(timeline).value_or(0) == 1);
}

TEST_CASE("work of a function and work of no step keep the names and streams that were traced") {
  const Plan plan = plan_of(R"(functions: {f: {source: "#include <cuda_runtime.h>\nvoid f(cudaStream_t) {}"}}
streams: [a, b]
steps:
  - {launch: empty, grid: 1, block: 1, stream: a}
  - {call: f, args: [b]}
)");
  Timeline timeline{{traced_kernel(std::nullopt, {0, 1}, 13), traced_kernel(0, {1, 2}, 13),
                     traced_kernel(1, {2, 3}, 14), traced_kernel(1, {3, 4}, 15)},
                    {},
                    {}};
  CHECK(labels_of(plan, timeline) ==
        "symbol in stream 13, 0; empty in a, 4; symbol in stream 14, 5; symbol in stream 15, 5");
}

}  // namespace
}  // namespace runner::test
