#include <regex>

#include "runner/diagnose/diagnose.hpp"
#include "runner/support/files.hpp"
#include "runner/support/json.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// At v=0 the step leaves x as it was filled, which is the finding untouched_output.
constexpr const char* one_doubtful = R"(sweep: {v: [0, 1]}
buffers: {x: {type: u8, count: 4, fill: 0}, y: {type: u8, count: 4, fill: v}}
steps: {set: x, byte: v}
verify: {buffer: x, against: {buffer: y}}
)";

constexpr const char* idle_lanes = "steps: {launch: spin, grid: 64, block: 1, args: [1ms]}\n";

TEST_CASE("a doubtful time is marked in the store and in every format") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(one_doubtful);
  CHECK(done.code == 0);
  CHECK(folder.query("SELECT v, doubtful, state FROM test") == "0|1|kept\n1|0|kept");
  CHECK(folder.query("SELECT sum(doubtful) FROM results") == "1");
  for (const std::string& text : {done.out, folder.run({"show", "--format", "markdown"}).out}) {
    CHECK(std::regex_search(text, std::regex(R"(\n\W*0[ |]+[\d.]+ µs\?)")));
    CHECK(std::regex_search(text, std::regex(R"(\n\W*1[ |]+[\d.]+ µs )")));
    CHECK_HAS(text, "? marks a doubtful time, or a speed-up that rests on one. See the findings: untouched_output.");
  }
  CHECK_HAS(folder.run({"explain", "--only", "v == 0"}).out, " µs?");
  const Json points = Json::parse(folder.run({"show", "--format", "json"}).out).at("points");
  CHECK(points.at(0).at("doubtful") == true);
  CHECK(points.at(1).at("doubtful") == false);
  CHECK(points.at(1).at("state") == "kept");
  const Words csv = split(folder.run({"show", "--format", "csv"}).out, "\n");
  CHECK(csv.at(0).ends_with(",state,doubtful"));
  CHECK(csv.at(1).ends_with(",kept,true"));
  CHECK(csv.at(2).ends_with(",kept,false"));
}

TEST_CASE("a speed-up over a doubtful baseline is marked too") {
  Workspace folder("scripted_runner");
  const auto marked_speedups = [&](const std::string& baseline) {
    const std::string out = folder.run_text(one_doubtful + ("baseline: {v: " + baseline + "}\n")).out;
    return std::ssize(out) - std::ssize(replace_all(out, "x?", "x"));
  };
  CHECK(marked_speedups("0") == 2);
  CHECK(marked_speedups("1") == 1);
}

TEST_CASE("a finding that only says why a point is slow casts no doubt") {
  Workspace folder("scripted_runner");
  const std::string out = folder.run_text(idle_lanes).out;
  CHECK_HAS(out, "partial_warp");
  CHECK_LACKS(out, "doubtful");
  CHECK(folder.query("SELECT doubtful FROM test") == "0");
  for (const char* code : {"two_modes", "noisy", "throttled", "gpu_shared", "no_work"})
    CHECK(find_rule(code)->kind == Rule::Kind::doubt);
  CHECK(find_rule("state_drift")->kind != Rule::Kind::doubt);
}

TEST_CASE("a user's parameter or metric keeps a name that is now a column") {
  Workspace folder("scripted_runner");
  CHECK(folder.run_text(idle_lanes + std::string("sweep: {State: [7], purpose: [8]}\nmetrics: {doubtful: 9}\n")).code ==
        0);
  CHECK(folder.query("SELECT state, purpose, doubtful FROM test_history") == "7|8|9.0");
  CHECK(folder.query("SELECT state, purpose, doubtful FROM test") == "7|8|9.0");
  CHECK(folder.query("SELECT name FROM pragma_table_info('test_history') WHERE name LIKE '%:%'").empty());
  CHECK(folder.query("SELECT state, doubtful, purpose FROM results JOIN runs USING (run_id)") == "kept|0|sweep");
  CHECK_LACKS(folder.run({"show", "--format", "csv"}).out, "kept");
  const Json point = Json::parse(folder.run({"show", "--format", "json"}).out).at("points").at(0);
  CHECK(point.at("metrics").at("doubtful") == 9);
  CHECK(point.at("doubtful") == false);
}

TEST_CASE("--fail-on makes a run and check exit with 1 for the findings that it names") {
  Workspace folder("scripted_runner");
  folder.write("lanes.yaml", idle_lanes);
  folder.write("doubt.yaml", one_doubtful);
  for (const Words& command : {Words{"lanes.yaml", "doubt.yaml"}, Words{"check", "lanes.yaml", "doubt.yaml"}}) {
    const auto failing_on = [&](const std::string& codes) {
      Words arguments = command;
      arguments.insert(arguments.end(), {"--fail-on", "noisy", "--fail-on", codes});
      return folder.run(arguments);
    };
    CHECK(failing_on("race,two_modes,state_drift").code == 0);
    const Finished failed = failing_on("race,partial_warp");
    CHECK(failed.code == 1);
    CHECK_HAS(failed.err, "--fail-on: lanes has partial_warp (1 point)");
    // Only a run can make this finding.
    CHECK(failing_on("untouched_output").code == (command[0] == "check" ? 0 : 1));
    const Finished misspelt = failing_on("partial_wrap");
    CHECK(misspelt.code == 2);
    CHECK_HAS(misspelt.err, "did you mean 'partial_warp'");
    CHECK(failing_on(",").code == 2);
  }
  CHECK(folder.query("SELECT count(*), max(status) FROM runs") == "6|complete");
}

TEST_CASE("--fail-on doesn't pass a run that couldn't look for the finding") {
  Workspace folder("scripted_runner");
  folder.write("test.yaml", R"(buffers: {x: {type: f32, count: 2**20}}
steps: {launch: scale, threads: 2**20, block: 256, args: [x, x, 2**20, 1]}
measure: {counters: true}
)");
  folder.write("program.yaml", "program: {run: 'true'}\nmeasure: {samples: 1}\n");
  const auto failing_on = [&](const std::string& codes) { return folder.run({"test.yaml", "--fail-on", codes}); };
  CHECK(failing_on("queue_sharing,bank_conflicts").code == 0);
  folder.set_variable("NO_COUNTERS=1");
  CHECK(failing_on("queue_sharing").code == 0);
  CHECK_HAS(failing_on("race,bank_conflicts").err, "counters, so it may have bank_conflicts\n");
  folder.set_variable("ANOTHER_PROFILER=1");
  CHECK(failing_on("race").code == 0);
  CHECK(failing_on("queue_sharing").code == 1);
  CHECK(folder.run({"program.yaml", "--fail-on", "race"}).code == 0);
  CHECK(folder.run({"program.yaml", "--fail-on", "pageable_copy"}).code == 1);
  for (const char* file : {"test.yaml", "program.yaml"}) {
    const Finished resumed = folder.run({file, "--resume", "--fail-on", "queue_sharing,pageable_copy"});
    CHECK_HAS(resumed.err, "is complete already");
    CHECK_HAS(resumed.err, "so it may have ");
    CHECK(resumed.code == 1);
  }
}

TEST_CASE("--fail-on doesn't pass a file that turns off what would show the finding") {
  Workspace folder("scripted_runner");
  const std::string file = R"(buffers: {x: {type: f32, count: 2**20}}
steps: {launch: scale, threads: 2**20, block: 256, args: [x, x, 2**20, 1]}
measure: {trace: false}
)";
  CHECK(folder.run_text(file, {"--fail-on", "race,local_memory"}).code == 0);
  CHECK(folder.run_text(file, {"--fail-on", "queue_sharing"}).code == 1);
  CHECK(folder.run_text(file, {"--fail-on", "bank_conflicts"}).code == 1);
  const std::string no_kernels = "buffers: {x: {bytes: 64}}\nsteps: {set: x, byte: 1}\n";
  CHECK(folder.run_text(no_kernels, {"--fail-on", "bank_conflicts"}).code == 0);
}

TEST_CASE("check counts each point once for --fail-on in every format") {
  Workspace folder;
  folder.write("lanes.yaml", "sweep: {block: [1, 2, 32]}\nsteps: {launch: empty, grid: 64, block: block}\n");
  for (const char* format : {"table", "markdown", "csv", "json"}) {
    const Finished done = folder.run({"check", "lanes.yaml", "--fail-on", "partial_warp", "--format", format});
    CHECK(done.code == 1);
    CHECK_HAS(done.err, "--fail-on: lanes has partial_warp (2 points)");
  }
}

TEST_CASE("--fail-on knows every finding in the manual") {
  const std::string page = read_file(source_path("docs/findings.md")).value_or("");
  const std::regex row(R"(\n\| `([a-z_]+)` \|)");
  int rows = 0;
  for (std::sregex_iterator match(page.begin(), page.end(), row); match != std::sregex_iterator(); ++match, ++rows)
    CHECK_MESSAGE(find_rule(match->str(1)) != nullptr, match->str(1));
  CHECK(rows >= 20);
}

}  // namespace
}  // namespace runner::test
