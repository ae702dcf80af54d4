#include "runner/measure/drift.hpp"

#include "runner/measure/statistics.hpp"
#include "tests/support/check.hpp"

namespace runner::test {
namespace {

// Gives these times over and over, and counts the samples.
TakeSample cycling(std::vector<double> times_us, int& taken) {
  return [times_us = std::move(times_us), &taken, next = size_t{0}]() mutable {
    ++taken;
    return times_us[next++ % times_us.size()];
  };
}

TEST_CASE("state that doesn't matter costs one sample") {
  int taken = 0;
  CHECK_FALSE(differing_fresh_time(cycling({100}, taken), cycling({102}, taken), 100, 1));
  CHECK(taken == 1);
}

TEST_CASE("fresh state may be slower or faster") {
  int taken = 0;
  CHECK(differing_fresh_time(cycling({100, 101}, taken), cycling({110}, taken), 100, 1) == 110);
  CHECK(differing_fresh_time(cycling({100, 101}, taken), cycling({20}, taken), 100, 1) == 20);
}

TEST_CASE("an outlier or noise or a slower GPU is no drift") {
  int taken = 0;
  CHECK_FALSE(differing_fresh_time(cycling({100}, taken), cycling({300, 100, 100, 100}, taken), 100, 1));
  CHECK_FALSE(differing_fresh_time(cycling({60, 100, 140}, taken), cycling({150, 70, 110}, taken), 100, 1));
  CHECK_FALSE(differing_fresh_time(cycling({120}, taken), cycling({120}, taken), 100, 1));
}

TEST_CASE("a mean is distant only where more than stray samples pull it away") {
  std::vector<double> samples_us(40, 20);
  samples_us[3] = samples_us[17] = 1020;
  CHECK_FALSE(distant_mean(samples_us, most_stray_samples));
  samples_us[25] = samples_us[33] = 1020;
  CHECK(distant_mean(samples_us, most_stray_samples) == 120);
}

}  // namespace
}  // namespace runner::test
