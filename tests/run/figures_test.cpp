// The figures that expressions can ask for: means, percentiles, max_error and the facts of kernels.
#include <csignal>

#include "runner/run/outcome.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// On the scripted GPU, every fourth pass of this takes 100 µs more.
constexpr const char* bursting = "steps: [{launch: spin, grid: 1, block: 1, args: [-8]}, {mark: issued}]\n";

// The turns spin for 1, 2, ... 5 ms.
constexpr const char* five_turns = R"(events: [a, b]
steps:
  - for: i
    in: 5
    do:
      - {record: a}
      - {launch: spin, grid: 1, block: 1, args: [(i + 1) * 1ms], bytes: 3MB, flops: i * 1e6}
      - {record: b}
      - {elapsed: turn, from: a, to: b}
)";

constexpr const char* two_kernels = R"(buffers: {x: {type: f32, count: 64}}
cases:
  one: &one {launch: empty, grid: 1, block: 32}
  two: [*one, {launch: trig, grid: 1, block: 64, args: [x, 1]}]
  shapes: [*one, {launch: empty, grid: 1, block: 64}]
)";

TEST_CASE("a mean and percentiles are those of the stored samples") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(std::string(bursting) + R"(sweep: {trial: [1, 2]}
let: {tail: 99}
metrics:
  average: mean(time) / 1us
  p70: (percentile(wall, 70) - time) / 1us
  p99: (percentile(time, tail) - time) / 1us
  other: at(mean(issued), trial=3 - trial) / issued
expect: percentile(time, 50) == time
)");
  CHECK(done.code == 0);
  CHECK(folder.query("SELECT DISTINCT samples >= 1000, round(p70), round(p99), round(other, 6) FROM test") ==
        "1|0.0|100.0|1.0");
  CHECK(folder.number("SELECT max(abs(average - (SELECT avg(value_us) FROM samples WHERE metric = 'wall' AND"
                      " point_id = t.point_id))) FROM test AS t") < 1e-9);
  CHECK(folder.query("SELECT group_concat(outcome) FROM expectations") == "held,held");
}

TEST_CASE("a prediction has no mean and no percentile") {
  Workspace folder;
  const Finished done =
      folder.predict(std::string(five_turns) + "metrics: {m: mean(time), p: 'percentile(turn, 90)'}\n");
  CHECK(done.code == 0);
  CHECK_HAS(done.err, "'m' has no value: mean(time) needs samples, and a prediction has none");
  CHECK(folder.query("SELECT m, p, round(turn_us / 1e3) FROM test") == "||3.0");
}

TEST_CASE("a percentile is never made of too few samples in silence") {
  const std::string text = std::string(bursting) + "expect: percentile(time, 99) > 0\n";
  CHECK_HAS(errors_of(text + "measure: {samples: 99}\n"), "needs 'samples' to be at least 100, and better 1000");
  CHECK_HAS(warnings_of(text + "measure: {samples: 100}\n"), "percentile(time, 99) will be rough");
  CHECK(warnings_of(text + "measure: {samples: 1000}\n").empty());

  const Sweep sweep = sweep_of(text);
  Measurement measurement;
  measurement.series = {{"wall", 1, std::vector<double>(999, 1)}};
  measurement.stop_reason = StopReason::max_time;
  add_figures(*sweep.experiment, sweep.plan(0), measurement);
  const Outcome outcome = outcome_of(measurement);
  MeasuredResults results(sweep, [&](uint32_t) -> const Outcome& { return outcome; });
  PointScope scope(sweep.space, 0, &results);
  CHECK_HAS(message_of<InputError>([&] { return scope.value(sweep.experiment->expectations[0].that); }),
            "needs 1000 samples, and the point has 999; raise 'timeout'");
}

TEST_CASE("an elapsed in a loop gives a sample for each turn while samples counts passes") {
  Workspace folder("scripted_runner");
  folder.run_text(std::string(five_turns) + "metrics: {m: mean(turn) / 1ms, p: 'percentile(turn, 99) / 1ms'}\n");
  CHECK(folder.query("SELECT samples, round(turn_us / 1e3), round(m), round(p) FROM test") == "200|3.0|3.0|5.0");
  CHECK(
      folder.query("SELECT count(*), sum(round(value_us / 1e3) = sample % 5 + 1) FROM samples WHERE metric = 'turn'") ==
      "1000|1000");
}

TEST_CASE("an elapsed in a loop can be the clock") {
  Workspace folder("scripted_runner");
  folder.run_text(std::string(five_turns) + "measure: {clock: turn}\n");
  // The turns differ in their flops, so only the bytes give a rate.
  CHECK(folder.query("SELECT samples, stop_reason, round(median_us / 1e3), round(min_us / 1e3),"
                     " ci_high_us - ci_low_us < 1, round(gb_per_s, 1), gflop_per_s FROM test") ==
        "30|precision|3.0|1.0|1|1.0|");
}

TEST_CASE("drift is looked for and found beside an elapsed in a loop") {
  Workspace folder("scripted_runner");
  const std::string text =
      replaced(five_turns, "steps:\n", "steps:\n  - {launch: spin, grid: 1, block: 1, args: [-7]}\n");
  folder.run_text(text + "measure: {clock: turn}\n");
  CHECK(folder.query("SELECT status, state FROM test") == "ok|kept");
  folder.run_text(replaced(text, "* 1ms", "* 1us"));
  CHECK(folder.query("SELECT status, state FROM test") == "ok|fresh");
}

TEST_CASE("max_error is the largest difference of all checks") {
  Workspace folder("scripted_runner");
  const std::string text = R"(sweep: {off: [0, 0.25, 0.75, 9]}
buffers:
  known: {type: f32, count: 300_000, fill: 100}
  early: {type: f32, count: 300_000, fill: {each: 100 - off if i == 5 else 100}}
  late: {type: f32, count: 300_000, fill: {each: 100.5 if i == 299_999 and off > 0 else 100}}
steps: []
verify: [{buffer: early, against: {buffer: known}, rtol: 1%}, {buffer: late, against: {buffer: known}, rtol: 1%}]
metrics: {max_error: max_error}
)";
  folder.run_text(text);
  CHECK(folder.query("SELECT status, max_error FROM test") == "ok|0.0\nok|0.5\nok|0.75\nwrong|");
  folder.predict(text);
  CHECK(folder.query("SELECT count(max_error) FROM test_history WHERE predicted") == "0");
  CHECK_HAS(warnings_of(clean_and("expect: max_error < 1\n")), "never has a value, since there is no 'verify'");
}

TEST_CASE("a kernel's facts are those of the table kernels") {
  Workspace folder;
  folder.predict(R"(sweep: {block: [32, 256], which: [mine]}
kernels: {mine: {source: "__global__ void mine(float* x) { x[threadIdx.x] += 1; }"}}
buffers: {x: {type: f32, count: 256}}
steps: {launch: mine, grid: 1, block: block, args: [x], estimate: 1ms}
metrics:
  r: registers('mine')
  s: spill_bytes()
  o: occupancy(which)
  registers: registers
  o32: at(occupancy, block=32)
)");
  CHECK(folder.query("SELECT r > 0, r = k.registers, r = t.registers, s, o = occupancy, o, o32"
                     " FROM test AS t JOIN kernels AS k USING (point_id) ORDER BY t.block") ==
        "1|1|1|0.0|1|0.5|0.5\n1|1|1|0.0|1|1.0|0.5");
}

TEST_CASE("a kernel's fact has no value where it could mean two things") {
  Workspace folder;
  const Finished done = folder.predict(std::string(two_kernels) +
                                       "metrics: {sole: occupancy(), e: occupancy(empty), t: occupancy(trig)}\n");
  CHECK(folder.query("SELECT sole, e, t FROM test") == "0.5|0.5|\n|0.5|1.0\n||");
  CHECK_HAS(done.err, "the point launches several kernels, so name one, as in occupancy('empty')");
  CHECK_HAS(done.err, "the point's launches of 'empty' differ in their occupancy");
}

TEST_CASE("mistakes in figures are found before anything runs") {
  const auto errors = [](const std::string& value) { return errors_of(clean_and("metrics:\n  m: " + value + "\n")); };
  CHECK_HAS(errors("registers('scal')"), "launch no kernel named 'scal'; did you mean 'scale'?");
  CHECK_HAS(errors("registers(scal)"), "no kernel named 'scal'; did you mean 'scale'?");
  CHECK_HAS(errors("occupancy('trig')"), "launch no kernel named 'trig'");
  CHECK_HAS(errors("occupancy('scale' if n > 2000 else 'scal')"), "launch no kernel named 'scal'");
  CHECK_HAS(errors("regsters()"), "did you mean 'registers'?");
  CHECK_HAS(errors("mean(tmie)"), "no clock named 'tmie'; did you mean 'time'?");
  CHECK_HAS(errors("mean(gpu)"), "no clock named 'gpu'");
  CHECK_HAS(errors("mean(2 * time)"), "mean() takes the bare name of a clock");
  CHECK_HAS(errors("mean(at(time, n=1024))"), "put at() around mean()");
  CHECK_HAS(errors("mean"), "mean() takes a clock");
  CHECK_HAS(errors("percentile(time)"), "percentile() takes a clock and a number");
  CHECK_HAS(errors("percentile(time, 99%)"), "this is 0.99; for the 99th, write 99");
  CHECK_HAS(errors("percentile(time, 100)"), "goes from 1 to 99.999");
  CHECK_HAS(errors("percentile(time, block / 4)"), "must be the same at every point");
  CHECK_HAS(errors("max_error()"), "isn't a function");
  CHECK_HAS(errors_of(clean_and("where: registers() < 64\n")), "only in 'metrics', 'expect' and 'best'");
  CHECK_HAS(errors_of(clean_and("where: max_error < 1\n")), "known only after measuring");
  CHECK_HAS(errors_of(clean_and("  - {launch: empty, grid: 1, block: 1}\nexpect: registers() < 64\n")),
            "name one of the kernels, as in registers('empty')");
  CHECK_HAS(errors_of("steps: []\nexpect: registers() < 64\n"), "the timed steps launch none");
}

TEST_CASE("a file's own names win over those of figures") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(R"(sweep: {registers: [7]}
let: {spill_bytes: 8}
cases: {percentile: [{launch: empty, grid: 1, block: 32}, {mark: max_error}]}
metrics:
  occupancy: 9
  mean: mean(max_error) / max_error
  sum: registers + spill_bytes + occupancy + mean + occupancy()
  word: at(registers, case=percentile)
)");
  CHECK(done.code == 0);
  CHECK(folder.query("SELECT round(sum, 6), word FROM test") == "25.5|7.0");
}

TEST_CASE("figures and a replaced let outlast an interruption") {
  Workspace folder("scripted_runner");
  folder.write("test.yaml", R"(sweep: {n: {from: 1, to: 20}}
let: {unit: 1ms}
steps: {launch: spin, grid: 1, block: 32, args: [n * unit]}
metrics: {m: mean(time), p: 'percentile(time, 90)', o: occupancy()}
)");
  folder.set_variable("PAUSE=0.1");
  const Started started = folder.start({"test.yaml", "--set", "unit=2ms"});
  folder.wait_for_rows("SELECT 1 FROM results");
  kill(started.id, SIGINT);
  CHECK(started.wait().code != 0);
  folder.set_variable("PAUSE=0");
  CHECK_HAS(folder.run({"test.yaml", "--resume"}).err, "it had other files or options");
  CHECK(folder.run({"test.yaml", "--set", "unit=2ms", "--resume"}).code == 0);
  CHECK(folder.query("SELECT count(*), max(run_id) FROM test WHERE round(m * 1e3) = 2 * n AND round(p * 1e3) = 2 * n"
                     " AND o = 0.5") == "20|1");
}

}  // namespace
}  // namespace runner::test
