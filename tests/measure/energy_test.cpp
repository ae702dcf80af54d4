// The energy meter, on a GPU that draws 200 W.
#include "runner/measure/energy.hpp"

#include "tests/support/check.hpp"

namespace runner::test {
namespace {

struct Metered {
  double joules;  // -1 for none
  int readings;
};

Metered metered(const Method& method, int passes, double pass_s) {
  double now_s = 0;
  int readings = 0;
  EnergyMeter meter(method, [&] {
    ++readings;
    return EnergyReading{1e6 + 200 * now_s, 50 + now_s};
  });
  for (int pass = 0; pass < passes; ++pass) meter.after_pass(now_s += pass_s);
  return {meter.total_j(now_s).value_or(-1), readings};
}

TEST_CASE("the energy covers all the passes of a point that lasts 0.3 s") {
  CHECK(metered({}, 310, 1e-3).joules == doctest::Approx(62));
  CHECK(metered({}, 310, 1e-3).readings == 2);
  CHECK(metered({}, 290, 1e-3).joules == -1);

  Method hurried;
  hurried.max_time_s = 0.01;
  CHECK(metered(hurried, 7, 0.05).joules == doctest::Approx(70));
  Method single;
  single.samples = 1;
  CHECK(metered(single, 1, 0.5).joules == doctest::Approx(100));
}

TEST_CASE("the energy counter isn't read for a point that is short or must be") {
  CHECK(metered({}, 31, 40e-6).readings == 0);
  Method hurried;
  hurried.max_time_s = 0.2;
  CHECK(metered(hurried, 21, 0.01).readings == 0);
}

}  // namespace
}  // namespace runner::test
