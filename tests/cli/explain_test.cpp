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
      "pageable_copy (1 point): 'target' is pageable, so the copy from 'source' to 'target' (line 5) holds the host");
  CHECK(folder.query("SELECT line, cost_us > 0, remedy, control_speedup FROM findings WHERE code = 'pageable_copy'") ==
        "5|1|Try memory: pinned.|");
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
  CHECK_HAS(done.out, "for the host, which was held by the copy from 'source' to 'target' (line 5)");
  CHECK_HAS(done.out, "Try memory: pinned. Measured with that change: ");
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

TEST_CASE("a remedy that doesn't help is reported as such") {
  Workspace folder("scripted_runner");
  folder.run_text(replaced(replaced(replaced(download, "20MB", "1"), "20MB", "1"), "2ms", "20ms"));
  CHECK_HAS(folder.run({"explain"}).out, "(1.00x), so it makes no clear difference.");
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
