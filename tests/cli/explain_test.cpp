#include "runner/device/model/model.hpp"
#include "runner/support/json.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

constexpr const char* download = R"(sweep: {memory: [pinned, pageable], unused: [1]}
buffers: {source: {bytes: 20MB, fill: 7}, target: {bytes: 20MB, memory: memory}}
streams: [compute, transfer]
steps:
  - {copy: source, to: target, stream: transfer}
  - {launch: spin, grid: 132, block: 32, args: [2ms], stream: compute}
)";

TEST_CASE("check and a run give findings and neither fails for them") {
  Workspace folder("scripted_runner");
  const Finished run = folder.run_text(download);
  CHECK(run.code == 0);
  CHECK_HAS(
      run.out,
      "pageable_copy (1 point): 'target' is pageable, so the copy from 'source' to 'target' (line 5) goes through");
  CHECK(folder.query("SELECT line, cost_us > 0, remedy, control_speedup FROM findings WHERE code = 'pageable_copy'") ==
        "5|1|Try 'memory: pinned' for 'target'.|");
  CHECK(folder.query("SELECT ideal_us < 0.8 * median_us FROM test") == "0\n1");
  CHECK(folder.query("SELECT count(*), max(sm_clock_mhz), max(temperature_c) FROM telemetry") == "2|1980|41.0");

  const Finished check = folder.run({"check", "test.yaml", "--format", "json"});
  CHECK(check.code == 0);
  CHECK(Json::parse(check.out)["points"][0]["findings"].empty());
  CHECK(Json::parse(check.out)["points"][1]["findings"][0]["code"] == "pageable_copy");
}

TEST_CASE("explain draws the lanes and stores a control run") {
  Workspace folder("scripted_runner");
  folder.run_text(download);
  std::filesystem::remove(folder.path("test.yaml"));
  const Finished done = folder.run({"explain", "--only", "memory == 'pageable'", "--trace", "t.json"});
  CHECK(done.code == 0);
  CHECK_HAS(done.out, "transfer |====");
  CHECK_HAS(done.out, "####|");
  CHECK_HAS(done.out, "for the host, which was blocked in the copy from 'source' to 'target' (line 5)");
  CHECK_HAS(done.out, "Try 'memory: pinned' for 'target'. Measured with that change: ");
  CHECK_LACKS(done.out, "memory=pinned");
  CHECK(folder.number("SELECT control_speedup FROM findings WHERE code = 'pageable_copy'") > 1.3);
  CHECK_HAS(folder.run({"show"}).out, "Measured with that change");

  const Json events = Json::parse(folder.read("t.json"))["traceEvents"];
  CHECK(events.size() == 5);
  CHECK(events[4]["ph"] == "X");
  CHECK(events[4]["dur"].get<double>() == doctest::Approx(2000).epsilon(0.01));
  CHECK(folder.run({"explain", "--trace", "results.db"}).code == 2);
  CHECK(folder.run({"explain", "--only", "memory == 3"}).code == 2);
}

TEST_CASE("a cost under 2% is stored but neither printed nor tried") {
  Workspace folder("scripted_runner");
  CHECK_LACKS(folder.run_text(replaced(replaced(replaced(download, "20MB", "1"), "20MB", "1"), "2ms", "20ms")).out,
              "pageable_copy");
  CHECK_LACKS(folder.run({"explain"}).out, "pageable_copy");
  CHECK(folder.query("SELECT code, minor, control FROM findings") == "pageable_copy|1|");
}

TEST_CASE("a finding whose remedy doesn't help is ruled out") {
  Workspace folder("scripted_runner");
  CHECK_HAS(folder
                .run_text("buffers: {x: {type: f32, count: 999}}\n"
                          "steps: {launch: scale, threads: 999, block: 1, args: [x, x, 999, 2], estimate: 1ms}")
                .out,
            "partial_warp");
  const std::string explained = folder.run({"explain"}).out;
  CHECK_HAS(explained, "Ruled out, partial_warp on line 2: Try a block of 32. Measured with that change");
  CHECK_HAS(explained, "(1.00x), so it makes no clear difference.");
  CHECK_LACKS(folder.run({"show"}).out, "partial_warp");

  folder.predict(folder.read("test.yaml"));
  CHECK_HAS(folder.run({"explain"}).out, "Try a block of 32. The model can't predict");
  CHECK_HAS(folder.run({"show"}).out, "partial_warp");
}

TEST_CASE("one cause is printed once with its lines, and each race by itself") {
  Workspace folder;
  const std::string printed = folder
                                  .predict(R"(buffers: {x: {bytes: 9}}
streams: [a, b]
cases:
  one: {repeat: 9, do: [set: x, sync: device]}
  two: {repeat: 99, do: [set: x, sync: default]}
  three: {repeat: 9, do: [set: x, {sync: default, poll: true}]}
  racing: [{set: x, stream: a}, {set: x, stream: b}, {launch: spin, grid: 1, block: 1, args: [9s]}]
  also_racing: [{set: x, stream: b}, {set: x, stream: a}]
)")
                                  .out;
  CHECK(printed.find("sync_in_loop") == printed.rfind("sync_in_loop"));
  CHECK_HAS(printed, "sync_in_loop (3 points): the host waits 99 times in the sync (line 5)");
  CHECK_HAS(printed, "Also found in 2 other steps, on lines 4 and 6.");
  CHECK_HAS(printed, "race (1 point): the set of 'x' (line 7)");
  CHECK_HAS(printed, "race (1 point): the set of 'x' (line 8)");
}

TEST_CASE("cases that share a measurement have their own lines") {
  Workspace folder("scripted_runner");
  folder.run_text(R"(buffers: {x: {type: f32, count: 1e6}}
cases:
  first: {launch: scale, threads: 1e6, block: 4, args: [x, x, 1e6, 1]}
  second: {launch: scale, threads: 1e6, block: 4, args: [x, x, 1e6, 1]}
)");
  CHECK(folder.query("SELECT same_as IS NULL, line, step_line, message LIKE '%line ' || line || '%' FROM results "
                     "JOIN findings USING (point_id) JOIN operations USING (point_id, step_id)") == "1|3|3|1\n0|4|4|1");
  CHECK_HAS(folder.run({"explain", "--only", "case == 'second'"}).out, "'scale' (line 4)");
  CHECK(folder.query("SELECT line FROM findings WHERE control_speedup > 1") == "4");
}

TEST_CASE("a lane is drawn as busy as it is, and a graph's branches get a lane each") {
  Workspace folder;
  folder.predict(R"(streams: [s, t]
events: [fork, join]
steps:
  repeat: 200
  do:
    stream: s
    graph:
      - [record: fork, {wait: fork, stream: t}]
      - {launch: spin, grid: 1, block: 1, args: [1ms]}
      - {launch: spin, grid: 1, block: 1, args: [600us], stream: t}
      - [{record: join, stream: t}, wait: join]
)");
  const std::string drawn = folder.run({"explain", "--trace", "t.json"}).out;
  CHECK(std::ranges::count(drawn.substr(drawn.find("s |"), 84), '#') == 80);
  CHECK(std::ranges::count(drawn.substr(drawn.find("t |"), 84), '#') == 48);
  std::map<int, std::set<int>> lines_by_thread;
  const Json trace = Json::parse(folder.read("t.json"));
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] == "X") lines_by_thread[event["tid"]].insert(event["args"]["line"].get<int>());
  }
  CHECK(lines_by_thread == std::map<int, std::set<int>>{{1, {9}}, {2, {10}}});

  std::ignore = folder.query("UPDATE operations SET stream = 's'");
  folder.run({"explain", "--trace", "t.json"});
  CHECK_HAS(folder.read("t.json"), "s (2)");
}

TEST_CASE("explain says when its control is a prediction or can't be run") {
  Workspace folder("scripted_runner");
  folder.run_text(download);
  folder.predict(download);
  const Finished predicted = folder.run({"explain"});
  CHECK_HAS(predicted.out, "Predicted with that change");
  CHECK_LACKS(predicted.out, "Measured");
  CHECK_HAS(folder.run({"explain", "1", "--device", "model:h100"}).err,
            "control runs were left out: the run was on a Scripted GPU");
  folder.write("broken", "");
  const Finished without_gpu = folder.run({"explain", "1"});
  CHECK_HAS(without_gpu.out, "transfer |====");
  CHECK_HAS(without_gpu.err, "no usable GPU");
  CHECK(folder.query("SELECT run_id FROM findings JOIN results USING (point_id) WHERE control_speedup") == "2");
}

TEST_CASE("there is no control run of code that has changed") {
  Workspace folder("scripted_runner");
  folder.write("k.cu", "__global__ void k(char* x) { *x = 1; }");
  folder.run_text(
      "kernels: {k: {file: k.cu}}\nbuffers: {x: {bytes: 1}}\nsteps: {launch: k, threads: 999, block: 1, args: [x], "
      "estimate: 1ms}");
  folder.write("k.cu", "__global__ void k(char* x) { *x = 2; }");
  CHECK_HAS(folder.run({"explain"}).err, "the code has changed since this run");
}

TEST_CASE("an output that equals its fill is found and one that doesn't isn't") {
  Workspace folder("scripted_runner");
  folder.run_text(
      "sweep: {byte: [0, 1]}\nbuffers: {a: {bytes: 4}, b: {bytes: 4, fill: byte}}\nsteps: {copy: b, to: a}\nverify: "
      "{buffer: a, against: {buffer: b}}");
  CHECK(folder.query("SELECT params, code FROM findings JOIN results USING (point_id)") ==
        "{\"byte\":0}|untouched_output");
}

TEST_CASE("a time that ignores a hundredfold argument is found and one that follows it isn't") {
  Workspace folder("scripted_runner");
  folder.run_text(R"(sweep: {rounds: [1, 50, 1000]}
functions: {f: {source: "void f(int rounds) {}"}}
cases:
  folded: {call: f, args: [rounds], estimate: 10us}
  honest: {call: f, args: [rounds], estimate: rounds * 10us}
  quicker: {call: f, args: [rounds], estimate: 1s / rounds}
  fixed: {call: f, args: [5], estimate: 10us}
)");
  CHECK(folder.query("SELECT params FROM findings JOIN results USING (point_id) WHERE code = 'no_work'") ==
        R"({"case":"folded","rounds":1000})");
}

TEST_CASE("a CPU's drift doesn't hide a time that ignores a thousandfold argument") {
  Workspace folder("scripted_runner");
  folder.run_text(R"(sweep: {rounds: [1, 100, 1000, 2000]}
functions: {f: {source: "void f(int rounds) {}"}}
steps: {call: f, args: [rounds], estimate: "34us if rounds == 1 else 45us if rounds <= 1000 else 60us"}
)");
  CHECK(folder.query("SELECT params FROM findings JOIN results USING (point_id) WHERE code = 'no_work'") ==
        R"({"rounds":1000})");
}

TEST_CASE("calibrating a GPU that follows a model gives that model back") {
  Workspace folder("scripted_runner");
  CHECK(folder.run({"calibrate"}).code == 0);
  const Model found = load_model(folder.path("model.json"));
  const Model known = load_model("h100");
  CHECK(found.device.name == "model of Scripted GPU");
  for (const auto figure : {&Model::call_us, &Model::pinned_upload_gb_per_s, &Model::pageable_download_gb_per_s,
                            &Model::blocks_per_us, &Model::cpu_adds_per_ns}) {
    CHECK(found.*figure == doctest::Approx(known.*figure).epsilon(0.03));
  }
  CHECK(found.round_ns.at("trig")[4] == doctest::Approx(known.round_ns.at("trig")[4]).epsilon(0.03));
  CHECK_FALSE(std::filesystem::exists(folder.path("results.db")));
  CHECK(folder.run({"calibrate"}).code == 2);
  CHECK(folder.run({"calibrate", "-o", "nowhere/m.json"}).code == 2);
  CHECK(folder.run({"calibrate", "-o", "m.json", "--device", "model:h100"}).code == 2);
}

}  // namespace
}  // namespace runner::test
