#include "runner/measure/trace.hpp"

#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

TEST_CASE("overlap is summed time over busy time and ignores gaps") {
  CHECK(overlap_of({{0, 0, 10}, {1, 50, 60}}).value_or(0) == 1);
  CHECK(overlap_of({{0, 0, 10}, {1, 0, 10}}).value_or(0) == 2);
  CHECK(overlap_of({{0, 5, 7}, {1, 0, 10}, {2, 8, 20}}).value_or(0) == 1.2);
  CHECK_FALSE(overlap_of({}).has_value());
}

TEST_CASE("concurrency counts kernels only and not those that merely touch") {
  const Plan plan =
      plan_of("buffers: {b: {bytes: 1}}\nsteps: [{repeat: 3, do: {launch: empty, grid: 1, block: 1}}, {set: b}]");
  CHECK(concurrency_of({{0, 0, 10}, {1, 10, 20}, {3, 0, 20}}, plan) == 1);
  CHECK(concurrency_of({{0, 0, 10}, {1, 5, 20}, {2, 9, 11}}, plan) == 3);
  CHECK(concurrency_of({{3, 0, 20}}, plan) == 0);
}

}  // namespace
}  // namespace runner::test
