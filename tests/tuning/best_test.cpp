// `best` without a search: problems, winners, ties, the final, and `runner best`.
#include <fmt/format.h>

#include "runner/run/ranking.hpp"
#include "runner/support/json.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// For each n, the fastest `a` equals n, and `b` costs 10 µs a step.
constexpr const char* bowl_file = R"(sweep: {n: [1, 3], a: [1, 2, 3, 4], b: [0, 1]}
steps:
  - {launch: spin, grid: 1, block: 1, args: [100us * n + 50us * (a - n) * (a - n) + 10us * b]}
measure: {clock: gpu}
)";

Json best_of(Workspace& folder, const std::string& text, Words options = {}) {
  options.insert(options.end(), {"--format", "json"});
  const Finished run = folder.run_text(text, options);
  REQUIRE_MESSAGE(run.code <= 1, run.err);
  return Json::parse(run.out)["best"];
}

TEST_CASE("each setting of the axes that best doesn't name has its own winner") {
  Workspace folder("scripted_runner");
  const Json best = best_of(folder, bowl_file + std::string("best: {over: [a, b]}\nbaseline: {a: 4, b: 0}\n"));
  REQUIRE(best.size() == 2);
  CHECK(best[0]["given"].dump() == R"({"n":1})");
  CHECK(best[0]["params"].dump() == R"({"a":1,"b":0,"n":1})");
  CHECK(best[1]["params"].dump() == R"({"a":3,"b":0,"n":3})");
  CHECK(best[0]["objective"].get<double>() == doctest::Approx(1e-4).epsilon(0.05).scale(0));
  CHECK(best[0]["gain"].get<double>() == doctest::Approx(5.5).epsilon(0.05));
  CHECK(best[0]["tied"].empty());
  CHECK(best[0]["tried"] == 8);
  CHECK(best[0]["space"] == 8);
  CHECK(folder.query("SELECT params, confirmed, tied FROM runner_best WHERE problem = 2") ==
        R"({"a":3,"b":0,"n":3}|1|[])");
  CHECK(folder.query("SELECT filtered FROM runs") == "0");
  CHECK(Json::parse(folder.run({"best", "--format", "json"}).out)["best"] == best);
}

TEST_CASE("a lone sample doesn't rule a candidate out") {
  Workspace folder("scripted_runner");
  folder.write("app.sh", "if [ $1 = 1 ] && mkdir once 2>/dev/null; then echo 18; else echo $(($1 * 2 + 8)); fi\n");
  const Json best = best_of(folder, R"yaml(sweep: {a: [1, 2, 3]}
program: {run: "sh app.sh {a}", read: {step: {pattern: '(.+)', unit: ms}}}
measure: {clock: step, samples: 1, warmup: 0, trace: false}
best: {over: a}
)yaml");
  CHECK(best[0]["params"].dump() == R"({"a":1})");
  CHECK(best[0]["tied"].empty());
}

TEST_CASE("best takes an objective, a condition, and axes to pool") {
  Workspace folder("scripted_runner");
  const auto winners = [&](const std::string& best) {
    Words all;
    for (const Json& entry : best_of(folder, bowl_file + best)) all.push_back(entry["params"].dump());
    return joined(all, " ");
  };
  // By the arithmetic mean, a = 2 would win.
  CHECK(winners("best: {over: [a, b], across: n}") == R"({"a":1,"b":0})");
  CHECK(winners("best: {over: [a, b, n], maximize: time}") == R"({"a":4,"b":1,"n":1})");
  CHECK(winners("best: {over: [a, b, n], minimize: -a * time}") == R"({"a":4,"b":1,"n":1})");
  CHECK(winners("best: {over: [a, b], if: n == 3 and time > 330us}") == R"({"a":2,"b":0,"n":3})");
  CHECK(winners("best: {over: [a, b], if: [n == 3, time > 330us]}") == R"({"a":2,"b":0,"n":3})");
  CHECK(winners("best: {over: [a, b], if: time < 200us}") == R"({"a":1,"b":0,"n":1} null)");
  // A choice that one value of `across` lacks can't win, however fast it is at the other.
  CHECK(winners("where: n == 1 or a > 2\nbest: {over: [a, b], across: n}") == R"({"a":3,"b":0})");
}

TEST_CASE("replicates are pooled, a lockstep axis is one axis, and equal points tie") {
  Workspace folder("scripted_runner");
  const Json best = best_of(folder, R"(sweep: {tile: [{x: 2, y: 1}, {x: 1, y: 2}], idle: [7, 8], trial: [1, 2, 3]}
steps: {launch: spin, grid: 1, block: 1, args: [100us * x]}
best: {over: [y, idle]}
)");
  REQUIRE(best.size() == 1);
  CHECK(best[0]["given"].empty());
  CHECK(best[0]["params"].dump() == R"({"idle":7,"x":1,"y":2})");
  CHECK(best[0]["tied"].dump() == R"([{"idle":8,"x":1,"y":2}])");
  CHECK(best[0]["tried"] == 12);
  CHECK(Json::parse(folder.run({"best", "--over", "tile", "--format", "json"}).out)["best"].size() == 2);
}

TEST_CASE("a wrong result never wins") {
  Workspace folder("scripted_runner");
  const Json best = best_of(folder, R"(sweep: {v: [1, 2, 3]}
buffers: {y: {type: u8, count: 64}}
steps:
  - {set: y, byte: 9 if v == 1 else 5}
  - {launch: spin, grid: 1, block: 1, args: [100us * v]}
verify: {buffer: y, against: {v: 3}}
best: {over: v}
)");
  CHECK(best[0]["params"]["v"] == 2);
  CHECK(folder.query("SELECT params FROM runner_candidates WHERE place IS NULL") == R"({"v":1})");
}

TEST_CASE("a winner's objective comes from measuring it again, not from its lucky first reading") {
  Workspace folder("scripted_runner");
  folder.set_variable("LUCK=0.5");
  const Json best = best_of(folder, R"(sweep: {us: [100, 110, 120, 130]}
steps: {launch: spin, grid: 1, block: 1, args: [us * 1us]}
measure: {clock: gpu, trace: false}
best: {over: us}
)");
  CHECK(folder.number("SELECT min(median_us) FROM results") < 70);
  CHECK(best[0]["params"]["us"] == 100);
  CHECK(best[0]["objective"].get<double>() > 100e-6);
  CHECK(folder.number("SELECT count(*) FROM runner_finals JOIN runner_best USING (point_id)") >= 3);
}

TEST_CASE("candidates tie unless their ranges are clearly apart") {
  const std::vector<Entrant> entrants{{1, 0, Estimate{10.3, 10.1, 10.5}},
                                      {2, 0, Estimate{10, 9.8, 10.2}},
                                      {3, 0, Estimate{10.6, 10.4, 10.8}},
                                      {4, 0, std::nullopt}};
  std::vector<Standing> standings = rank(entrants, false);
  name_winner(standings, false);
  std::string text;
  for (const Standing& standing : standings)
    text += fmt::format("{}{} ", standing.members[0], standing.tied ? "=" : "");
  CHECK(text == "1 0= 2 3 ");
}

TEST_CASE("shards take whole problems, and runner best joins them") {
  Workspace folder("scripted_runner");
  const std::string text = bowl_file + std::string("best: {over: [a, b]}\nbaseline: {n: 1, a: 4}\n");
  for (const std::string shard : {"1/2", "2/2"}) {
    const Json best = best_of(folder, text, {"--shard", shard, "--batch", "night"});
    REQUIRE(best.size() == 1);
    CHECK(best[0]["tried"] == 8);
    if (shard == "2/2") break;
    CHECK_HAS(folder.run({"best", "--across", "n"}).err, "only 1 of its batch's 2 shards");
    CHECK(folder.run({"best", "--format", "header"}).code == 2);
  }
  const Json both = Json::parse(folder.run({"best", "--format", "json"}).out)["best"];
  REQUIRE(both.size() == 2);
  CHECK(both[0]["given"]["n"] == 1);
  CHECK(folder.run({"best", "--format", "header"}).code == 0);
}

TEST_CASE("a run that only measures some points again has no winner, and runner best passes over it") {
  Workspace folder("scripted_runner");
  const std::string text = bowl_file + std::string("best: {over: [a, b]}\n");
  const Json whole = best_of(folder, text);
  CHECK(best_of(folder, text, {"--purpose", "confirm", "--only", "a == 4"}).is_null());
  CHECK(Json::parse(folder.run({"best", "--format", "json"}).out)["best"] == whole);
}

TEST_CASE("runner best ranks a stored run anew") {
  Workspace folder("scripted_runner");
  CHECK(!Json::parse(folder.run_text(bowl_file, {"--format", "json"}).out).contains("best"));
  CHECK_HAS(folder.run({"best"}).err, "--over");
  CHECK_HAS(folder.run({"best", "--over", "aa"}).err, "did you mean 'a'");
  const Json best = Json::parse(folder.run({"best", "--over", "a,b", "--across", "n", "--format", "json"}).out)["best"];
  REQUIRE(best.size() == 1);
  CHECK(best[0]["params"].dump() == R"({"a":1,"b":0})");
  CHECK(best[0]["space"] == 16);
}

TEST_CASE("the header compiles, and finds each problem's choices") {
  Workspace folder("scripted_runner");
  best_of(folder, R"(sweep:
  n: [1, 18446744073709551615]
  int: [0.5, 2]
  layout: ["'a\"b\\ é'", rows]
  fused: [true, false]
cases:
  mine: {launch: spin, grid: 1, block: 1, args: [(100 if (n == 1) == (int == 2) else 200) + (50 if layout == 'rows' else 0) + (0 if fused else 50)]}
  theirs: {launch: spin, grid: 1, block: 1, args: [10]}
best: {over: [int, layout, fused], if: case == 'mine'}
)");
  const Finished header = folder.run({"best", "--format", "header"});
  REQUIRE_MESSAGE(header.code == 0, header.err);
  folder.write("tuned.hpp", header.out);
  folder.write("main.cpp", R"(#include "tuned.hpp"
constexpr auto small = *best_test::find("Scripted GPU", 1);
static_assert(small.int_ == 2 && small.fused && small.layout.front() == 'a' && small.layout[1] == '"');
static_assert(best_test::find("Scripted GPU", ~0ULL)->int_ == 0.5);
static_assert(!best_test::find("Scripted GPU", 2) && !best_test::find("Another GPU", 1));
)");
  const Finished compiled =
      folder.run_other({"c++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "main.cpp"});
  CHECK_MESSAGE(compiled.code == 0, compiled.err);
}

TEST_CASE("the header refuses a winner that is predicted, racing or doubtful") {
  const auto refusal = [](Workspace& folder) {
    const Finished header = folder.run({"best", "--format", "header"});
    CHECK(header.code == 2);
    CHECK(header.out.empty());
    return header.err;
  };
  Workspace folder("scripted_runner");
  folder.predict(bowl_file + std::string("best: {over: a}"));
  CHECK_HAS(refusal(folder), "predicted");
  folder.run_text("sweep: {us: [-8, 900]}\nsteps: {launch: spin, grid: 1, block: 1, args: [us]}\nbest: {over: us}");
  CHECK_HAS(refusal(folder), "two_modes");
  folder.run_text(R"(sweep: {n: [1024, 4096]}
buffers: {x: {type: f32, count: n}, y: {type: f32, count: n}}
streams: [one, two]
steps:
  - {launch: scale, threads: n, block: 64, args: [x, y, n, 2], stream: one}
  - {launch: scale, threads: n, block: 64, args: [x, y, n, 3], stream: two}
best: {over: n}
)");
  CHECK_HAS(refusal(folder), "'race'");
}

TEST_CASE("mistakes in best and search are named") {
  for (const auto& [lines, message] : std::vector<std::pair<std::string, std::string>>{
           {"best: {over: blok}", "did you mean 'block'"},
           {"best: {over: []}", "needs the axes"},
           {"best: {minimize: time}", "'over'"},
           {"best: {over: n, across: n}", "under 'over' already"},
           {"best: {over: n, minimize: time, maximize: time}", "'maximize'"},
           {"best: {over: n, minimize: \"'fast'\"}", "number"},
           {"best: {over: n, minimize: [time]}", "one objective"},
           {"best: {over: n, maximize: speedup}", "'best' needs 'speedup', but there is no 'baseline'"},
           {"best: {over: n, if: max_error < 1}", "'best' needs 'max_error'"},
           {"metrics: {rate: gflop_per_s / 1e3}\nbest: {over: n, maximize: rate}", "no timed step gives its 'flops'"},
           {"best: {over: n, if: n == 5}", "nothing could win"},
           {"search: {max_points: 5}", "needs 'best'"},
           {"best: {over: n}\nsearch: {}", "needs a limit"},
           {"best: {over: n}\nsearch: {max_points: 0}", "at least 1"},
           {"best: {over: n, if: n == 5}\nsearch: {max_points: 5}", "this 'if' leaves none"},
           {"where: n == 5\nbest: {over: n}\nsearch: {max_points: 5}", "'where' leaves none"},
           {"metrics: {o: overlap}\nbest: {over: n, maximize: o}\nsearch: {max_points: 5}", "only the trace gives"}}) {
    CHECK_HAS(errors_of(clean_and(lines)), message);
  }
}

}  // namespace
}  // namespace runner::test
