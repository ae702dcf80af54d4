#include "runner/schedule/placement.hpp"

#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

// When each step starts, if device work takes 10 µs and `share` of one engine, and all else is free.
std::string starts(const std::string& steps, double share = 0.1) {
  const Plan plan = plan_of(
      "buffers: {m: {bytes: 1}}\nstreams: {a: , b: , c: , free: {non_blocking: true}}\nevents: [e]\nsteps: " + steps);
  std::vector<Cost> costs;
  for (const Operation& operation : plan.steps) {
    Cost& cost = costs.emplace_back();
    cost.blocks_host = std::holds_alternative<Sync>(operation.action);
    if (is_device_work(operation.action)) cost = {0, 0, 10, Engine::compute, share};
  }
  Words times;
  for (const Placement& placement : place(predecessors(plan, plan.steps), costs, 2))
    times.push_back(std::to_string(static_cast<int>(placement.start_us)));
  return joined(times, " ");
}

TEST_CASE("a stream runs in order and streams run side by side") {
  CHECK(starts("[{set: m, stream: a}, {set: m, stream: a}, {set: m, stream: b}]") == "0 10 0");
}

TEST_CASE("the legacy stream is a barrier for blocking streams only") {
  CHECK(starts("[{set: m, stream: a}, {set: m}, {set: m, stream: b}, {set: m, stream: free}]") == "0 10 20 0");
  CHECK(starts("[{set: m, stream: a}, {record: e}, {set: m, stream: per_thread}]") == "0 10 10");
  CHECK(starts("[{set: m, stream: free}, {set: m}]") == "0 0");
}

TEST_CASE("a wait takes the latest record before it") {
  CHECK(starts("[{set: m, stream: a}, {record: e, stream: a}, {set: m, stream: a}, {wait: e, stream: b}, {set: m, "
               "stream: b}]") == "0 10 10 10 10");
  CHECK(starts("[{set: m, stream: a}, {wait: e, stream: b}, {record: e, stream: a}, {set: m, stream: b}]") ==
        "0 0 10 0");
}

TEST_CASE("a sync delays every later step until its target is done") {
  const std::string work = "[{set: m, stream: a}, {set: m, stream: b}, {set: m, stream: b}, ";
  CHECK(starts(work + "{sync: a}, {set: m, stream: c}]") == "0 0 10 10 10");
  CHECK(starts(work + "{sync: device}, {set: m, stream: c}]") == "0 0 10 20 20");
}

TEST_CASE("work waits for room on its engine and fills gaps") {
  const std::string steps = "[{set: m, stream: a}, {set: m, stream: a}, {set: m, stream: b}, {set: m, stream: c}]";
  CHECK(starts(steps, 1) == "0 10 20 30");
  CHECK(starts(steps, 0.5) == "0 10 0 10");
}

TEST_CASE("an upload and a download overlap only with two copy engines") {
  const Plan plan =
      plan_of("buffers: {m: {bytes: 1}}\nstreams: [a, b]\nsteps: [{set: m, stream: a}, {set: m, stream: b}]");
  const std::vector<Cost> costs{{0, 0, 10, Engine::upload}, {0, 0, 10, Engine::download}};
  CHECK(place(predecessors(plan, plan.steps), costs, 2)[1].start_us == 0);
  CHECK(place(predecessors(plan, plan.steps), costs, 1)[1].start_us == 10);
}

TEST_CASE("copies slow each other down when the bus is full") {
  const auto end_with = [](double load) {
    std::vector<Cost> costs{{0, 0, 10, Engine::upload}, {0, 0, 20, Engine::download}};
    for (Cost& cost : costs) cost.load = load;
    return place(Edges(2), costs, 2)[1].end_us;
  };
  CHECK(end_with(0.5) == 20);
  CHECK(end_with(1) == 30);
}

}  // namespace
}  // namespace runner::test
