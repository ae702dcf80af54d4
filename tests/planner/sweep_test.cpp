#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

std::string measured_at(const std::string& text) {
  std::string positions;
  for (const Point& point : sweep_of(text).points) positions += std::to_string(point.measured_at);
  return positions;
}

TEST_CASE("the first axis changes slowest and case fastest") {
  CHECK(points_of(sweep_of("cases: {p: [], q: []}\nsweep: {a: [2, 1], b: x}\n")) ==
        "a=2, b=x, case=p\na=2, b=x, case=q\na=1, b=x, case=p\na=1, b=x, case=q\n");
}

TEST_CASE("conditions of where are tried in order") {
  CHECK(points_of(sweep_of("sweep: {a: [0, 2, 3]}\nwhere: [a != 0, 4 % a == 0]\nsteps: []\n")) == "a=2\n");
  CHECK_HAS(errors_of(clean_and("where: n < 0\n")), "no points: 'where' leaves none");
}

TEST_CASE("equal plans are measured once even from different lines") {
  CHECK(measured_at(R"(sweep: {g: [1, 2]}
cases:
  fixed: {launch: empty, grid: 1, block: 1}
  swept: {launch: empty, grid: g, block: 1}
)") == "0003");
}

TEST_CASE("plans that differ in anything are measured apart") {
  const std::string text =
      "sweep: {a: [1, 2]}\nbuffers: {b: {bytes: 8}}\nstreams: {s: {}}\nsteps: {set: b, stream: s}\n";
  CHECK(measured_at(text + "metrics: {m: a}\n") == "00");
  CHECK(measured_at(replaced(text, "bytes: 8", "bytes: 8, fill: a")) == "01");
  CHECK(measured_at(replaced(text, "s: {}", "s: {non_blocking: a == 1}")) == "01");
  CHECK(measured_at(text + "measure: {warmup: a}\n") == "01");
  CHECK(measured_at(text + "setup: {set: b, byte: a}\n") == "01");
}

TEST_CASE("an axis that nothing refers to is a replicate") {
  CHECK(measured_at("sweep: {trial: [1, 2]}\ncases: {p: [], q: []}\n") == "0022");
  CHECK(sweep_of("sweep: {trial: [1, 2, 3]}\nsteps: []\n", {{}, {"trial < 3"}}).distinct_plans == 2);
}

TEST_CASE("replicates stay apart when they are compared") {
  const std::string text = "sweep: {trial: [1, 2, 3]}\nsteps: []\n";
  CHECK(measured_at(text + "baseline: {trial: 1}\nmetrics:\n  drift: time / at(time, trial=1)\n") == "012");
  CHECK(warnings_of(text + "baseline: {trial: 1}\n").empty());
  CHECK_HAS(warnings_of(text + "where: trial > 1\n"), "'trial' changes nothing that runs");
}

TEST_CASE("a baseline is the point with those parameters replaced") {
  const Sweep sweep = sweep_of(clean_and("baseline: {block: 256}\n"));
  CHECK(sweep.points[0].baseline.value_or(9) == 1);
  CHECK(sweep.points[3].baseline.value_or(9) == 3);
  CHECK_HAS(errors_of(clean_and("baseline: {block: 32}\n")), "no such value of 'block': 32");
  CHECK_HAS(errors_of(clean_and("baseline: {blok: 64}\n")), "no such axis: 'blok'; did you mean 'block'?");
  CHECK_HAS(errors_of(clean_and("baseline: {block: 64}\nwhere: block > 64\n")), "which 'where' leaves out");
}

TEST_CASE("a lockstep parameter selects its whole row") {
  const std::string text = "sweep: {t: [{m: 1, k: 8}, {m: 2, k: 8}, {m: 2, k: 9}]}\nsteps: []\n";
  CHECK(sweep_of(text + "baseline: {k: 9}\n").points[0].baseline.value_or(9) == 2);
  CHECK(sweep_of(text + "baseline: {m: 2, k: 8}\n").points[0].baseline.value_or(9) == 1);
  CHECK_HAS(errors_of(text + "baseline: {m: 2}\n"), "2 rows of this lockstep axis match");
  CHECK(points_of(sweep_of(text, {{"m=2"}, {}})) == "m=2, k=8\nm=2, k=9\n");
}

TEST_CASE("set replaces an axis's values") {
  CHECK(points_of(sweep_of(clean_file, {{"n=2KiB", "block=64,128"}, {}})) == "n=2048, block=64\nn=2048, block=128\n");
  CHECK(points_of(sweep_of(clean_file, {{"n=max(1, 2)", "block=[8, 4],2x2"}, {}})) ==
        "n=2, block=8x4\nn=2, block=2x2\n");
  CHECK_HAS(errors_of(clean_file, {{"size=1"}, {}}), "no such axis in test.yaml: 'size'");
  CHECK_HAS(errors_of(clean_file, {{"n"}, {}}), "write --set AXIS=V1,V2");
  CHECK_HAS(errors_of("cases: {first: []}\n", {{"case=frist"}, {}}), "did you mean 'first'?");
}

TEST_CASE("filters pull in the points that baseline and at need") {
  const std::string text = clean_and("baseline: {block: 64}\nmetrics:\n  m: time / at(time, n=1024)\n");
  CHECK(points_of(sweep_of(text, {{}, {"n == 4096", "block == 256"}})) == points_of(sweep_of(text)));
  CHECK(points_of(sweep_of(text, {{"n=1024", "block=32"}, {}})) == "n=1024, block=64\nn=1024, block=32\n");
  CHECK_HAS(errors_of(text, {{}, {"n == 1"}}), "no points: --only leaves none");
}

TEST_CASE("at is checked only where it is reached") {
  CHECK_HAS(errors_of(clean_and("metrics:\n  m: at(time, n=n / 4)\n")), "no such value of 'n': 256");
  CHECK_NOTHROW(sweep_of(clean_and("expect:\n  that: time > at(time, n=n / 4)\n  if: n > 1024\n")));
}

TEST_CASE("an expectation must match a point of the whole file") {
  CHECK_HAS(errors_of(clean_and("expect: {that: time > 0, if: n == 7}\n")), "matches no point");
  CHECK_HAS(errors_of(clean_and("expect: {that: time > 0, if: n == 7}\n"), {{"n=1024"}, {}}), "matches no point");
  CHECK_NOTHROW(sweep_of(clean_and("expect: {that: time > 0, if: n == 4096}\n"), {{"n=1024"}, {}}));
}

}  // namespace
}  // namespace runner::test
