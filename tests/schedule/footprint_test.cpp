#include "runner/schedule/footprint.hpp"

#include <algorithm>

#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

Plan plan_with(const std::string& steps) {
  return plan_of(
      "buffers: {x: {type: f32, count: 1024}, y: {type: f32, count: 1024}, h: {type: f32, count: 1024, memory: "
      "pinned}}\nsteps: " +
      steps);
}

std::string carriers(const std::string& steps) {
  const Plan plan = plan_with(steps);
  const Footprint footprint = footprint_of(plan);
  std::string names;
  for (size_t i = 0; i < plan.buffers.size(); ++i)
    names += footprint.buffers[i].carries_state ? plan.buffers[i].name : "";
  return names;
}

double share(const std::string& steps) {
  const Plan plan = plan_with(steps);
  const Footprint footprint = footprint_of(plan);
  std::vector<int64_t> written(plan.buffers.size());
  std::ranges::transform(footprint.buffers, written.begin(), &BufferUse::written_bytes);
  return dirty_share(plan, footprint, written, 1 << 20);
}

constexpr const char* in_place = "{launch: scale, threads: 1024, block: 256, args: [x, x, 1024, 2]}";

TEST_CASE("a buffer carries state if a pass reads what the pass before wrote") {
  CHECK(carriers("{launch: scale, threads: 1024, block: 256, args: [x, y, 1024, 2]}").empty());
  CHECK(carriers(in_place) == "x");
  CHECK(carriers(std::string("[{copy: h, to: x}, ") + in_place + "]").empty());
  CHECK(carriers(std::string("[{copy: h, to: x, count: 512}, ") + in_place + "]") == "x");
  CHECK(carriers(std::string("[{copy: h, to: x}, ") + in_place + ", {copy: x, to: h}]") == "h");
}

TEST_CASE("a cold cache is as dirty as the steps' own traffic") {
  CHECK(share("{copy: x, to: h}") == 0);
  CHECK(share("{copy: x, to: y}") == 0.5);
  CHECK(share("{set: x}") == 1);
  CHECK(share(in_place) == 1);
}

}  // namespace
}  // namespace runner::test
