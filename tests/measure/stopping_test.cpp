#include "runner/measure/stopping.hpp"

#include <bit>
#include <functional>
#include <numbers>

#include "kernels/fill_pattern.hpp"
#include "runner/measure/statistics.hpp"
#include "tests/support/check.hpp"

namespace runner::test {
namespace {

// Skewed, as timings are. Its median is 0.
double noise(uint64_t seed, uint64_t index) {
  return -std::log((static_cast<double>(kernels::random_bits(seed, index) >> 11U) + 1) / 0x1p53) - std::numbers::ln2;
}

Interval interval_of(const std::vector<double>& samples, Resolution resolution = {}) {
  return median_interval(samples, resolution).value_or(Interval{-1, -1});
}

struct Stop {
  size_t samples;
  StopReason reason;
};

Stop run(const Method& method, double seconds_per_sample, const std::function<double(size_t)>& sample,
         Resolution resolution = {}) {
  StoppingRule rule(method, resolution);
  for (std::vector<double> samples;;) {
    samples.push_back(sample(samples.size()));
    const auto reason = rule.after(samples, seconds_per_sample * static_cast<double>(samples.size()));
    if (reason) return {samples.size(), *reason};
  }
}

TEST_CASE("the median of an even count lies between the middle two") {
  CHECK(median(std::vector<double>{5, 1, 3}) == 3);
  CHECK(median(std::vector<double>{4, 1, 100, 2}) == 3);
}

TEST_CASE("a percentile lies between the two nearest ranks") {
  const std::vector<double> values{40, 10, 50, 20, 30};
  CHECK(percentile(values, 50) == 30);
  CHECK(percentile(values, 90) == doctest::Approx(46));
  CHECK(percentile(values, 1) == doctest::Approx(10.4));
  CHECK(percentile(std::vector<double>{7}, 99) == 7);
}

TEST_CASE("sampling goes on for percentiles unless the timeout would come first") {
  Method method;
  method.samples_for_percentiles = 1000;
  const auto steady = [](size_t) { return 5.0; };
  CHECK(run(method, 1e-6, steady).samples == 1000);
  CHECK(run(method, 0.04, steady).samples == 1000);
  CHECK(run(method, 0.0625, steady).samples == 16);
  method.hopeless_us = 1;
  CHECK(run(method, 1e-6, steady).samples == 1000);
}

TEST_CASE("a point that is clearly slower than a search's leader gets few samples") {
  Method method;
  const auto steady = [](size_t) { return 5.0; };
  method.hopeless_us = 4;
  CHECK(run(method, 1e-6, steady).reason == StopReason::slow);
  CHECK(run(method, 1e-6, steady).samples == 6);
  CHECK(run(method, 0.02, steady).samples == 6);
  CHECK(run(method, 1e-6, [](size_t i) { return i == 3 ? 3.9 : 5.0; }).reason != StopReason::slow);
  method.hopeless_us = 2;
  CHECK(run(method, 1e-6, steady).samples == 6);
  CHECK(run(method, 0.02, steady).samples == 2);
  method.samples = 20;
  CHECK(run(method, 0.02, steady).samples == 20);
}

TEST_CASE("the turns of one pass don't count as several passes") {
  std::vector<double> samples;
  for (int pass = 0; pass < 5; ++pass) samples.insert(samples.end(), {1, 1, 5, 9, 9});
  CHECK_FALSE(median_interval(samples, {}, 5).has_value());
  CHECK_FALSE(StoppingRule(Method(), {}, 5).after(samples, 10).has_value());
  samples.insert(samples.end(), {1, 1, 6, 9, 9});
  const Interval interval = median_interval(samples, {}, 5).value_or(Interval());
  CHECK(interval.low == 5);
  CHECK(interval.high == 6);
}

TEST_CASE("the interval has the ranks of the binomial table") {
  CHECK_FALSE(median_interval(std::vector<double>{1, 2, 3, 4, 5}, {}).has_value());
  CHECK(interval_of({1, 2, 3, 4, 5, 6}).low == 1);
  CHECK(interval_of({1, 2, 3, 4, 5, 6}).high == 6);
  CHECK(interval_of({1, 2, 3, 4, 5, 6, 7, 8, 9, 10}).low == 2);
  CHECK(interval_of({1, 2, 3, 4, 5, 6, 7, 8, 9, 10}).high == 9);
}

TEST_CASE("the interval is never narrower than a tick") {
  const Interval interval = interval_of(std::vector<double>(100, 4.0), {0.5, 0.1});
  CHECK(interval.high - interval.low == 0.5);
}

TEST_CASE("the interval reaches the clock's bias on both sides, and further where the samples do") {
  const Interval interval = interval_of({4, 4, 4, 4, 4, 5}, {0.032, 0.25});
  CHECK(interval.low == 3.75);
  CHECK(interval.high == 5);
}

TEST_CASE("the interval covers the median even when neighbours are alike") {
  for (const size_t alike : {1, 8}) {
    int covered = 0;
    for (uint64_t seed = 0; seed < 1000; ++seed) {
      std::vector<double> samples(240);
      for (size_t i = 0; i < samples.size(); ++i) samples[i] = noise(seed << 32U, i / alike);
      const Interval interval = interval_of(samples);
      covered += static_cast<int>(interval.low <= 0 && 0 <= interval.high);
    }
    CHECK(covered >= 930);
    CHECK(covered < 1000);
  }
}

TEST_CASE("steady samples stop at the minimum unless an outlier is large enough to be a rare mode") {
  const Stop stop = run({}, 1e-5, [](size_t i) { return i == 7 ? 500 : 100; });
  CHECK(stop.samples == 30);
  CHECK((stop.reason == StopReason::precision));
  CHECK(run({}, 1e-5, [](size_t i) { return i == 7 ? 5000 : 100; }).samples == 240);
}

TEST_CASE("noisy samples go on to a doubled count") {
  const Stop stop = run({}, 1e-5, [](size_t i) { return 100 + 10 * noise(1, i); });
  CHECK((stop.reason == StopReason::precision));
  CHECK(stop.samples > 30);
  CHECK(std::has_single_bit(stop.samples / 30));
  CHECK(stop.samples % 30 == 0);
}

TEST_CASE("drift is never taken for precision") {
  const Stop stop = run({}, 1e-3, [](size_t i) { return 100 + static_cast<double>(i); });
  CHECK((stop.reason == StopReason::max_time));
  CHECK(stop.samples == 1000);
}

TEST_CASE("values a tick apart are as precise as the timer allows") {
  const Stop stop = run({}, 1e-5, [](size_t i) { return 2 + 0.5 * static_cast<double>(i / 3 % 2); }, {0.5, 0});
  CHECK((stop.reason == StopReason::resolution));
}

TEST_CASE("sampling stops at the clock's bias only where the precision asks for less") {
  const auto around = [](double centre, double side) {
    return run({}, 1e-3, [=](size_t i) { return centre + side * (static_cast<double>(i / 9 % 3) - 1); }, {0.032, 0.15});
  };
  CHECK(around(4, 0.1).samples == 30);
  CHECK((around(4, 0.1).reason == StopReason::resolution));
  CHECK(around(4, 0.16).samples == 30);  // the first whole tick past the bias
  CHECK(around(4, 0.2).samples > 60);
  CHECK((around(100, 0.1).reason == StopReason::precision));
}

TEST_CASE("a median beside a gap gets more samples only if the precision is within the clock's reach") {
  const auto two_modes = [](double lower) {
    return run({}, 1e-3, [=](size_t i) { return lower + (i % 15 < 6 ? 0.25 : 0); }, {0.032, 0.15});
  };
  CHECK(two_modes(4).samples == 30);
  CHECK((two_modes(4).reason == StopReason::resolution));
  CHECK(two_modes(20).samples > 30);
}

TEST_CASE("max_time wins over min_samples down to six") {
  Method method;
  method.min_samples = 30;
  CHECK(run(method, 0.05, [](size_t) { return 1; }).samples == 20);
  CHECK(run(method, 5, [](size_t) { return 1; }).samples == 6);
}

TEST_CASE("a point that has no time for thirty samples stops at ten if it is precise by then") {
  const auto steady = [](size_t) { return 100; };
  CHECK(run({}, 0.05, steady).samples == 10);
  CHECK((run({}, 0.05, steady).reason == StopReason::precision));
  CHECK(run({}, 0.03, steady).samples == 30);
  CHECK(run({}, 0.05, [](size_t i) { return 100 + 10 * noise(1, i); }).samples == 20);
  CHECK(run({}, 0.05, [](size_t i) { return i == 7 ? 5000 : 100; }).samples == 20);
}

TEST_CASE("stopping at ten samples leaves the interval as narrow and as reliable as twenty do") {
  constexpr int tries = 2000;
  Method twenty;
  twenty.samples = 20;
  for (const double scatter : {0.1, 0.6, 1.0}) {
    const auto summed_width = [&](const Method& method) {
      double width = 0;
      int covered = 0;
      for (uint64_t seed = 0; seed < tries; ++seed) {
        std::vector<double> samples;
        run(method, 0.05, [&](size_t i) { return samples.emplace_back(100 + scatter * noise(seed << 32U, i)); });
        const Interval interval = interval_of(samples);
        width += interval.high - interval.low;
        covered += static_cast<int>(interval.low <= 100 && 100 <= interval.high);
      }
      CHECK(covered >= 0.95 * tries);
      return width;
    };
    CHECK(summed_width({}) < 1.03 * summed_width(twenty));
  }
}

TEST_CASE("a fixed count ignores time and precision") {
  Method method;
  method.samples = 45;
  const Stop stop = run(method, 1, [](size_t) { return 1; });
  CHECK(stop.samples == 45);
  CHECK((stop.reason == StopReason::samples));
}

}  // namespace
}  // namespace runner::test
