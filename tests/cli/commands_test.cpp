#include "runner/cli/progress.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("the overlap sweep runs on the model and its query gives the table") {
  Workspace folder;
  const Finished done = folder.run({source_path("experiments/overlap_sweep.yaml"), "--device", "model:h100"});
  CHECK(done.code == 0);
  CHECK_HAS(done.out, "PREDICTED, not measured");
  CHECK(folder.query(
            "SELECT count(*), count(overlap), sum(predicted), sum(samples), count(ci_low_us) FROM overlap_sweep") ==
        "72|72|72|0|0");
  CHECK(folder.query("SELECT memory, case_name FROM overlap_sweep WHERE size = 200e6 AND hops = 20000 AND schedule = "
                     "'spin' AND overlap > 1.1") ==
        "pinned|device_sync\npinned|stream_sync\npinned|event_sync\npinned|blocking_event\npinned|kernel_first\n"
        "pageable|kernel_first");
  CHECK(folder.query("SELECT count(*) FROM samples") == "0");
}

TEST_CASE("with no GPU the message names the cause and the flag") {
  Workspace folder;
  folder.set_variable("CUDA_VISIBLE_DEVICES=");
  const Finished done = folder.run_text(clean_file);
  CHECK(done.code == 3);
  CHECK_HAS(done.err, "no usable GPU: no ");
  CHECK_HAS(done.err, "--device model:h100");
  CHECK_FALSE(std::filesystem::exists(folder.path("results.db")));
  CHECK(folder.run_text("steps: 5\n").code == 2);
}

TEST_CASE("one bad file keeps all from running") {
  Workspace folder;
  folder.write("bad.yaml", "stesp: []\n");
  const Finished done = folder.predict(clean_file, {"bad.yaml"});
  CHECK(done.code == 2);
  CHECK(done.out.empty());
  CHECK_HAS(done.err, "bad.yaml:1:1: unknown key 'stesp'");
  CHECK_FALSE(std::filesystem::exists(folder.path("results.db")));
}

TEST_CASE("bad usage is exit code 2 with the cause") {
  Workspace folder;
  folder.write("test.yaml", clean_file);
  folder.write("sub/test.yaml", clean_file);
  folder.write("big.yaml", std::string(2 << 20, '#'));
  folder.write("model.json", "{}");
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "name at least one experiment file"},
      {{"shwo"}, "did you mean 'show'?"},
      {{"missing.yaml"}, "can't read missing.yaml: No such file"},
      {{"check", "sub"}, "sub is a folder"},
      {{"check", "big.yaml"}, "limit of 1 MiB"},
      {{"check", "test.yaml", "sub/test.yaml"}, "their results would mix"},
      {{"test.yaml", "check"}, "'check' comes first"},
      {{"test.yaml", "--fast"}, "--fast"},
      {{"test.yaml", "--format", "jsno"}, "did you mean 'json'?"},
      {{"test.yaml", "--tag", "alone"}, "KEY=VALUE"},
      {{"test.yaml", "--device", "h100"}, "--device takes"},
      {{"test.yaml", "--device", "model:a100"}, "no model named 'a100'"},
      {{"test.yaml", "--device", "model:model.json"}, "isn't a model file"},
  };
  for (const auto& entry : cases) {
    const Finished done = folder.run(entry.first);
    CHECK(done.code == 2);
    CHECK_HAS(done.err, entry.second);
  }
}

TEST_CASE("check needs no GPU and writes no store") {
  Workspace folder;
  folder.write("test.yaml", clean_with("[64, 256]", "[64, 2048]"));
  const Finished done = folder.run({"check", "test.yaml", "--steps"});
  CHECK(done.code == 0);
  CHECK_HAS(done.out, "test: 4 points, 2 to measure; needs up to 32.0 KiB of device memory");
  CHECK_HAS(done.out, "n=4096, block=64\n  line 6: launch scale<<<64, 64>>>(x, y, 4096, 0.5) in default\n");
  CHECK_HAS(done.out, "would be skipped (2 points)");
  CHECK_HAS(done.err, "assuming --device model:h100");
  CHECK_FALSE(std::filesystem::exists(folder.path("results.db")));
  // Equal plans share a measurement.
  folder.write("test.yaml", "sweep: {n: [1, 2, 3]}\nsteps: {launch: empty, grid: 'min(n, 2)', block: 1}\n");
  CHECK_HAS(folder.run({"check", "test.yaml"}).out, "3 points, 2 to measure");
}

TEST_CASE("a file of single launches gets a hint until it names a clock") {
  Workspace folder;
  CHECK_HAS(folder.predict(clean_file).err, "clock: gpu");
  CHECK_LACKS(folder.predict(clean_and("measure: {clock: wall}\n")).err, "hint");
  CHECK_LACKS(folder.predict(clean_and("  - sync: device\n")).err, "hint");
}

TEST_CASE("an axis that the file forgot to use is pointed out") {
  Workspace folder;
  CHECK_HAS(folder.predict(clean_with("block: block", "block: 256")).err, "doesn't use 'block'");
  CHECK_LACKS(folder.predict(clean_file).err, "replicates");
}

TEST_CASE("a guessed command says what to type") {
  Workspace folder;
  CHECK_HAS(folder.run({"run", "test.yaml"}).err, "runner FILE...");
  CHECK_HAS(folder.run({"show", "test"}).err, "'runner runs' lists them");
}

TEST_CASE("the store is chosen by --db and then by RUNNER_DB") {
  Workspace folder;
  folder.set_variable("RUNNER_DB=from variable.db");
  folder.predict(clean_file);
  folder.predict(clean_file, {"--db", ":memory:"});
  CHECK(folder.query("SELECT count(*) FROM runs", "from variable.db") == "1");
  CHECK(folder.query("SELECT count(*) FROM runs", ":memory:") == "1");
  CHECK(folder.predict(clean_file, {"--db", "no/folder.db"}).code == 3);
  CHECK(folder.run({"show", "--db", "absent.db"}).code == 3);
  CHECK_FALSE(std::filesystem::exists(folder.path("absent.db")));
}

TEST_CASE("a file's stem becomes its name") {
  Workspace folder;
  folder.write("mes données/été 1.yaml", clean_file);
  CHECK(folder.run({"mes données/été 1.yaml", "--device", "model:h100"}).code == 0);
  CHECK(folder.query("SELECT count(*) FROM _t__1") == "4");
}

TEST_CASE("show prints what the run printed and runs lists them") {
  Workspace folder("scripted_runner");
  const std::string first = folder.run_text(clean_file, {"--tag", "night=1"}).out;
  const std::string second = folder.predict(clean_file, {"--set", "n=8"}).out;
  CHECK(folder.run({"show", "1"}).out == first);
  CHECK(folder.run({"show"}).out == second);
  CHECK(folder.run({"show", "3"}).code == 2);
  const std::string runs = folder.run({"runs"}).out;
  CHECK_HAS(runs, "night=1");
  CHECK_HAS(runs, "complete, filtered, predicted");
}

TEST_CASE("a GPU is chosen by index or UUID") {
  Workspace folder("scripted_runner");
  CHECK_HAS(folder.run({"devices"}).out, "GPU-0123abcd");
  CHECK_HAS(folder.run({"devices"}).out, "model:h100");
  CHECK(folder.run_text(clean_file, {"--device", "GPU-0123"}).code == 0);
  const Finished absent = folder.run_text(clean_file, {"--device", "1"});
  CHECK(absent.code == 3);
  CHECK_HAS(absent.err, "'1' matches none of the 1 GPU here");
}

TEST_CASE("a model file describes another GPU") {
  Workspace folder;
  std::filesystem::copy(source_path("runner/device/model/h100.json"), folder.path("m.json"));
  folder.write("m.json", replaced(folder.read("m.json"), "\"sms\": 132", "\"sms\": 7"));
  CHECK(folder.run_text("sweep: {g: gpu.sms}\nsteps: []\n", {"--device", "model:m.json"}).code == 0);
  CHECK(folder.query("SELECT g, predicted FROM test") == "7|1");
}

TEST_CASE("progress gives the time left and is plain lines in a log") {
  CHECK(progress_text("e", {10, 40}, false, 5) == "e: 10 of 40 measured, about 15 s left");
  CHECK(progress_text("e", {1, 101, "tracing"}, false, 6) == "e: 1 of 101 measured, about 10 min left, tracing");
  Workspace folder("scripted_runner");
  const std::string log = folder.run_text(clean_file).err;
  CHECK_HAS(log, "test: 4 of 4 measured\n");
  CHECK(log.find_first_of("\r\x1b") == std::string::npos);
}

}  // namespace
}  // namespace runner::test
