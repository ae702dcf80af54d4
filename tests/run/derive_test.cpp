#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

std::string two_spins(const std::string& more) {
  return "sweep: {s: [1, 4]}\nsteps: {launch: spin, grid: 1, block: 1, args: [s], bytes: 8GB, flops: 2e9}\n" + more;
}

TEST_CASE("speed-up is the baseline's time over the point's") {
  Workspace folder("scripted_runner");
  folder.run_text(two_spins("baseline: {s: 4}\n"));
  CHECK(folder.query("SELECT round(speedup, 2), baseline_id = (SELECT point_id FROM test WHERE s = 4) FROM test") ==
        "4.0|1\n1.0|1");
}

TEST_CASE("metrics see seconds and other metrics and other points") {
  Workspace folder("scripted_runner");
  folder.run_text(two_spins("metrics:\n  twice: 2 * t\n  t: time\n  other: at(t, s=5 - s)\n  slow: wall > 2\n"));
  CHECK(folder.query("SELECT round(t), round(twice), round(other), slow FROM test") ==
        "1.0|2.0|4.0|0.0\n4.0|8.0|1.0|1.0");
}

TEST_CASE("throughput follows from bytes and flops and yields its name to the file") {
  Workspace folder("scripted_runner");
  folder.run_text(two_spins(""));
  CHECK(folder.query("SELECT round(gb_per_s, 2), round(gflop_per_s, 2) FROM test") == "8.0|2.0\n2.0|0.5");
  folder.run_text(two_spins("metrics: {gb_per_s: 7}\n"));
  CHECK(folder.query("SELECT DISTINCT gb_per_s FROM test") == "7.0");
}

TEST_CASE("rates can be used in metrics and expectations") {
  Workspace folder("scripted_runner");
  CHECK(folder.run_text(two_spins("metrics: {intensity: gflop_per_s / gb_per_s}\nexpect: gb_per_s < 8.1\n")).code == 0);
  CHECK(folder.query("SELECT DISTINCT round(intensity, 3) FROM test") == "0.25");
  CHECK(folder.query("SELECT group_concat(outcome) FROM expectations") == "held,held");
}

TEST_CASE("a rate counts only the steps inside its clock") {
  Workspace folder;
  const std::string text = R"(streams: [a, b]
events: [first, last]
steps:
  - {launch: spin, grid: 1, block: 1, args: [1], bytes: 1GB, stream: a}
  - {record: first, stream: a}
  - {launch: spin, grid: 1, block: 1, args: [1], bytes: 2GB, stream: a}
  - {launch: spin, grid: 1, block: 1, args: [5], bytes: 4GB, stream: b}
  - {record: last, stream: a}
  - {sync: a}
  - {mark: both}
  - {launch: spin, grid: 1, block: 1, args: [1], bytes: 8GB, stream: a}
  - {elapsed: second, from: first, to: last}
)";
  const auto gigabytes = [&](const std::string& clock) {
    folder.predict(text + "measure: {clock: " + clock + "}\n");
    return folder.query("SELECT round(gb_per_s * median_us / 1e6, 3) FROM test");
  };
  CHECK(gigabytes("second") == "2.0");
  CHECK(gigabytes("both") == "3.0");
  CHECK(gigabytes("wall") == "15.0");
  // The clock now waits for the other stream's step, which began before it did.
  folder.predict(replaced(replaced(text, "[first, last]", "[first, last, other]"), "  - {record: last",
                          "  - [{record: other, stream: b}, {wait: other, stream: a}]\n  - {record: last") +
                 "measure: {clock: second}\n");
  CHECK(folder.query("SELECT count(median_us), count(gb_per_s) FROM test") == "1|0");
}

TEST_CASE("every u64 can be a parameter and a fill and a threshold") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(R"(sweep: {seed: [0xFFFFFFFFFFFFFFFF, 0xFFFFFFFFFFFFFFFE]}
buffers: {a: {type: u64, count: 1, fill: {each: seed}}, b: {type: u64, count: 1, fill: {each: 2**64 - 1}}}
steps: []
verify: {buffer: a, against: {buffer: b}}
expect: seed > 18446744073709551613
)");
  CHECK_HAS(done.out, "a[0] is 18446744073709551614, but 'b' has 18446744073709551615");
  CHECK(folder.query("SELECT params FROM results WHERE status = 'ok'") == R"({"seed":18446744073709551615})");
  CHECK(folder.query("SELECT group_concat(outcome) FROM expectations") == "held,held");
}

TEST_CASE("a metric without a value is NULL") {
  Workspace folder("scripted_runner");
  const Finished done =
      folder.run_text("cases: {a: {mark: m}, b: []}\nmetrics: {seen: m >= 0, broken: 1 / (time - time)}\n");
  CHECK(folder.query("SELECT seen, broken FROM test") == "1.0|\n|");
  CHECK_HAS(done.err, "warning: 'broken' has no value: 1 is divided by zero");
}

TEST_CASE("a failed expectation shows its values and sets the exit code") {
  Workspace folder("scripted_runner");
  CHECK(folder.run_text(two_spins("expect: [time > 0, {that: time < 2 s, if: s == 1}]\n")).code == 0);
  CHECK(folder.query("SELECT number, outcome FROM expectations ORDER BY 1") == "1|held\n1|held\n2|held");
  const Finished done = folder.run_text(two_spins("expect: time < 2 s\n"));
  CHECK(done.code == 1);
  CHECK_HAS(done.out, "FAILED at 1 point, held at 1 point: time < 2 s\n  s=4: time = 4\n");
}

TEST_CASE("an expectation that isn't a condition fails") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(two_spins("expect: time\n"));
  CHECK(done.code == 1);
  CHECK_HAS(done.out, "expected true or false");
}

TEST_CASE("an expectation is not evaluated on a prediction or without its points") {
  Workspace folder("scripted_runner");
  const std::string text = two_spins("expect: {that: time < 0, if: s == 4}\n");
  CHECK(folder.predict(text).code == 0);
  CHECK(folder.run_text(text, {"--only", "s == 1"}).code == 0);
  CHECK(folder.query("SELECT run_id, outcome FROM expectations") == "1|not_evaluated\n2|not_evaluated");
}

}  // namespace
}  // namespace runner::test
