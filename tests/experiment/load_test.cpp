#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

std::string axis(const std::string& values) { return "sweep: {a: " + values + "}\nsteps: []\n"; }

std::string values_of(const std::string& values) {
  const Sweep sweep = sweep_of(axis(values));
  Words texts;
  for (const Value& value : sweep.experiment->parameters[0].values) texts.push_back(to_text(value));
  return joined(texts, " ");
}

TEST_CASE("an axis is a value or a list or a range") {
  CHECK(values_of("5") == "5");
  CHECK(values_of("[1KiB, 2.0, word, yes, off, [126, 256], gpu.sms, \"'a b'\", unsigned int]") ==
        "1024 2 word true off 126x256 132 a b unsigned int");
  CHECK(values_of("{from: 1, to: 4}") == "1 2 3 4");
  CHECK(values_of("{from: 10, to: 1, step: -4}") == "10 6 2");
  CHECK(values_of("{from: 2, to: 32, times: 2}") == "2 4 8 16 32");
  CHECK(values_of("{from: 2, to: 31, times: 2}") == "2 4 8 16");
  CHECK(values_of("{from: 8, to: 1, times: 0.5}") == "8 4 2 1");
  CHECK(values_of("{from: 2**61, to: 2**62 + 5, times: 2}") == "2305843009213693952 4611686018427387904");
}

TEST_CASE("a fractional range reaches its end without drift") {
  CHECK(values_of("{from: 0.1, to: 0.3, step: 0.1}") == "0.1 0.2 0.3");
  CHECK(values_of("{from: -0.3, to: 0.1, step: 0.1}") == "-0.3 -0.2 -0.1 0 0.1");
  CHECK(values_of("{from: 1us, to: 1ms, times: 10}") == "1e-06 1e-05 0.0001 0.001");
}

TEST_CASE("an axis without points or without end is refused") {
  CHECK_HAS(errors_of(axis("[]")), "no points");
  CHECK_HAS(errors_of(axis("{from: 8, to: 1}")), "no points");
  CHECK_HAS(errors_of(axis("{from: 1, to: 8, times: 1}")), "an endless range");
  CHECK_HAS(errors_of(axis("{from: 0, to: 8, times: 2}")), "an endless range");
  CHECK_HAS(errors_of(axis("{from: 1, to: 8, step: 0}")), "an endless range");
  CHECK_HAS(errors_of(axis("{from: 1, to: 1e12}")), "past the limit of 1000000");
  CHECK_HAS(errors_of(axis("{from: 1, to: 1e4}, b: {from: 1, to: 1e4}, c: {from: 1, to: 1e4}")),
            "past the limit of 10000000");
  CHECK_HAS(errors_of(axis("[1024, 1KiB]")), "1024 is on this axis twice");
}

TEST_CASE("a list of mappings moves in lockstep") {
  CHECK(points_of(sweep_of(axis("[{m: 64, k: 8}, {k: 16, m: 128}]"))) == "m=64, k=8\nm=128, k=16\n");
  CHECK_HAS(errors_of(axis("[{m: 64, k: 8}, {m: 128}]")), "each row of 'a' needs 'k'");
}

TEST_CASE("lets come in any order and are evaluated only when needed") {
  const std::string steps = "steps: {launch: empty, grid: a, block: 1}\n";
  CHECK_HAS(steps_of(plan_of("let: {a: b * 2, b: 3, unused: 1 / 0}\n" + steps)), "<<<6, 1>>>");
  CHECK_HAS(errors_of("let: {a: b, b: c + 1, c: a}\n" + steps), "a cycle: a needs b needs c needs a");
  CHECK_HAS(errors_of("metrics: {m: m + 1}\nsteps: []\n"), "a cycle: m needs m");
}

TEST_CASE("a misspelling gets a suggestion and no second error") {
  const std::string errors = errors_of(clean_with("block: block", "blok: 64"));
  CHECK_HAS(errors, "6:33: unknown key 'blok' in a 'launch' step; did you mean 'block'?");
  CHECK_LACKS(errors, "needs");
  CHECK_HAS(errors_of(clean_with("launch:", "lanch:")), "unknown step 'lanch'; did you mean 'launch'?");
  CHECK_HAS(errors_of(clean_with("scale", "scael")), "no kernel named 'scael'; did you mean 'scale'?");
  CHECK_HAS(errors_of(clean_with("count: n}", "count: n, memory: pined}")), "did you mean 'pinned'?");
  CHECK_HAS(errors_of(clean_with("count: n}", "count: n, fill: random}")), "fill: {random: [low, high]}");
  CHECK_HAS(errors_of(clean_and("metrics: {m: gpu}\n")), "is called 'time'");
  CHECK_HAS(errors_of(clean_with("block: block", "block: blokc")), "unknown name 'blokc'; did you mean 'block'?");
}

TEST_CASE("all of a file's errors come at once") {
  const std::string errors = errors_of(R"(sweep: {n: [8, 4M]}
buffers: {x: {type: f32, count: n}, y: {typ: f32, count: n}}
steps:
  - {copy: x + 1, to: x, count: n}
  - {sync: nowhere}
  - {launch: scale, threads: n / 3, block: 1, args: [x, x, n, 1]}
measure: {precision: 5}
expect: spedup > 1
)");
  for (const std::string position : {"1:16:", "2:41:", "4:12:", "5:12:", "6:30:", "7:22:", "8:9:"}) {
    CHECK_HAS(errors, "test.yaml:" + position);
  }
}

TEST_CASE("a name is declared once and is well formed") {
  CHECK_HAS(errors_of(clean_and("let: {x: 1}\n")), "'x' is declared twice, on line 3 and on line 7");
  CHECK_HAS(errors_of(clean_and("let: {2x: 1}\n")), "'2x' can't be a name");
  CHECK_HAS(errors_of(clean_and("streams: [default]\n")), "'default' is a reserved name");
  CHECK_HAS(errors_of(clean_and("  - {for: n, in: 2, do: []}\n")), "'n' is declared twice");
  CHECK_HAS(errors_of("sweep: {time: 1}\nsteps: []\nmetrics: {m: 1 / time}\n"), "could be the measured value");
}

TEST_CASE("a buffer may be called in") {
  const Plan plan = plan_of("buffers: {in: {bytes: 8}, out: {bytes: 8}}\nsteps: {copy: in + 4, to: out}\n");
  CHECK(steps_of(plan) == "copy 4 B from in + 4 to out in default\n");
}

TEST_CASE("a word in a condition is quoted and is checked against its axis") {
  const std::string text =
      "sweep: {m: [Pinned, pageable]}\nbuffers: {b: {bytes: 1, memory: m}}\nsteps: {copy: b, to: b, bytes: 0}\n";
  CHECK(points_of(sweep_of(text + "where: m == 'PINNED'\n")) == "m=pinned\n");
  CHECK_HAS(errors_of(text + "where: m == pinned\n"), "put a word in quotes: m == 'pinned'");
  CHECK_HAS(warnings_of(text + "where: m != 'pined'\n"), "warning: 'm' is never 'pined'; did you mean 'pinned'?");
  CHECK(warnings_of(text + "where: m != 'pinned'\n").empty());
  CHECK(points_of(sweep_of(text + "let: {kind: m}\nwhere: kind == 'PINNED'\n")) == "m=pinned\n");
}

TEST_CASE("results are out of reach before measuring") {
  CHECK_HAS(errors_of(clean_and("where: time > 1\n")), "known only after measuring");
  CHECK_HAS(errors_of(clean_and("where: at(n, n=1024) > 1\n")), "only in 'metrics' and 'expect'");
}

TEST_CASE("a file has steps or cases and one clock and a known version") {
  CHECK_HAS(errors_of("question: Why?\n"), "needs 'steps' or 'cases'");
  CHECK_HAS(errors_of(clean_and("cases: {a: []}\n")), "not both");
  CHECK_HAS(errors_of("cases:\n  a:\n  b: []\n"), "2:3: there are no steps here");
  CHECK_HAS(errors_of(clean_and("measure: {clock: n}\n")), "one clock");
  CHECK_HAS(errors_of(clean_and("version: 2\n")), "reads format version 1, not 2");
  CHECK_HAS(errors_of(clean_and("setup: {mark: early}\n")), "belong among the timed steps");
}

TEST_CASE("a result that the file never measures gets a warning") {
  CHECK_HAS(warnings_of(clean_and("expect: speedup > 1\n")), "there is no 'baseline'");
  CHECK_HAS(warnings_of(clean_and("expect: overlap > 1\nmeasure: {trace: false}\n")), "'trace' is off");
  CHECK(warnings_of(clean_and("expect: speedup > overlap\nbaseline: {block: 64}\n")).empty());
}

}  // namespace
}  // namespace runner::test
