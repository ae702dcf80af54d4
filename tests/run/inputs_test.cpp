#include <csignal>

#include "runner/support/files.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

constexpr const char* reads_two_files = R"(sweep: {trial: {from: 1, to: 100}}
buffers: {x: {type: u8, count: 2, fill: {file: in.npy}}}
steps: {set: x, byte: 5}
verify: {buffer: x, against: {file: out.npy}}
)";

std::string two_bytes(uint8_t value) {
  return npy<uint8_t>("'|u1', 'fortran_order': False, 'shape': (2,)", {value, value});
}

// Returns once the run has stored a point. It needs seconds for the rest.
Started start_reading_files(Workspace& folder) {
  folder.write("test.yaml", reads_two_files);
  folder.write("in.npy", two_bytes(1));
  folder.write("out.npy", two_bytes(5));
  folder.set_variable("PAUSE=0.05");
  Started started = folder.start({"test.yaml"});
  folder.set_variable("PAUSE=0");
  folder.wait_for_rows("SELECT 1 FROM results");
  return started;
}

TEST_CASE("a run isn't resumed after a data file has changed") {
  Workspace folder("scripted_runner");
  const Started started = start_reading_files(folder);
  kill(started.id, SIGINT);
  REQUIRE(started.wait().code == 128 + SIGINT);
  CHECK(folder.query("SELECT count(DISTINCT hash) FROM runner_inputs WHERE run_id = 1") == "2");
  for (const std::string name : {"in.npy", "out.npy"}) {
    const std::string original = folder.read(name);
    folder.write(name, two_bytes(9));
    const Finished done = folder.run({"test.yaml", "--resume"});
    CHECK(done.code == 2);
    CHECK_HAS(done.err, name + " has changed");
    folder.write(name, original);
  }
  CHECK(folder.run({"test.yaml", "--resume"}).code == 0);
  CHECK(folder.query("SELECT run_id, count(*) FROM test") == "1|100");
}

TEST_CASE("a run stops when a data file changes under it and can go on with the old one") {
  Workspace folder("scripted_runner");
  const Started started = start_reading_files(folder);
  replace_file(folder.path("out.npy"), two_bytes(9));
  const Finished done = started.wait();
  CHECK(done.code == 3);
  CHECK_HAS(done.err, "out.npy has changed during the run");
  CHECK(folder.query("SELECT status FROM runs") == "aborted");
  folder.write("out.npy", two_bytes(5));
  CHECK(folder.run({"test.yaml", "--resume"}).code == 0);
  CHECK(folder.query("SELECT status, count(*) FROM test GROUP BY 1") == "ok|100");
}

TEST_CASE("a model file with other contents isn't mixed into a run or a batch or an explanation") {
  Workspace folder;
  const std::string model = read_file(source_path("runner/device/model/h100.json")).value_or("");
  folder.write("m.json", model);
  CHECK(folder.run_text(clean_file, {"--device", "model:m.json", "--batch", "b", "--shard", "1/2"}).code == 0);
  folder.write("m.json", replaced(model, R"("memory_gb_per_s": )", R"("memory_gb_per_s": 1)"));
  CHECK_HAS(folder.run({"test.yaml", "--device", "model:m.json", "--shard", "1/2", "--resume"}).err,
            "m.json has changed");
  CHECK_HAS(folder.run({"test.yaml", "--device", "model:m.json", "--batch", "b", "--shard", "2/2"}).err,
            "of another version of " + folder.path("m.json").string());

  folder.run_text("steps: {launch: spin, threads: 64, block: 1, args: [1ms]}\n", {"--device", "model:m.json"});
  folder.write("m.json", model);
  CHECK_HAS(folder.run({"explain"}).err, "m.json has changed since this run");
}

}  // namespace
}  // namespace runner::test
