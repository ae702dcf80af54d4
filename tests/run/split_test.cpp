#include <csignal>

#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

std::string paired(const std::string& sizes) { return clean_with("[1024, 4096]", sizes) + "baseline: {block: 64}\n"; }

void run_shards(Workspace& folder, const std::string& text, const Words& shards, const std::string& batch) {
  for (const std::string& shard : shards)
    REQUIRE(folder.run_text(text, {"--shard", shard, "--batch", batch}).code == 0);
}

TEST_CASE("shards run each point once beside its baseline and keep their points when the sweep grows") {
  Workspace folder("scripted_runner");
  run_shards(folder, paired("{from: 1, to: 30}"), {"1/3", "2/3", "3/3"}, "small");
  CHECK(folder.query("SELECT count(*), count(DISTINCT params), count(speedup), count(DISTINCT run_id) FROM test") ==
        "60|60|60|3");
  run_shards(folder, paired("{from: 40, to: 1, step: -1}"), {"1/3", "2/3", "3/3"}, "large");
  CHECK(folder.query("SELECT count(*), count(DISTINCT params || shard) FROM results JOIN runs USING (run_id)") ==
        "140|80");
}

TEST_CASE("a baseline that very many points share is measured in each shard") {
  Workspace folder("scripted_runner");
  run_shards(folder, clean_with("[1024, 4096]", "{from: 1, to: 60}") + "baseline: {n: 1, block: 64}\n", {"1/2", "2/2"},
             "b");
  CHECK(folder.query("SELECT count(*), count(DISTINCT params), count(speedup) FROM test") == "121|120|121");
  CHECK(folder.number("SELECT min(planned_points) FROM runs") > 40);
}

TEST_CASE("a batch of shards takes over the view only when none is missing and an empty one counts") {
  Workspace folder("scripted_runner");
  run_shards(folder, paired("1"), {"1/1"}, "old");
  run_shards(folder, paired("2"), {"1/3", "2/3"}, "new");
  CHECK(folder.query("SELECT DISTINCT n FROM test") == "1");
  run_shards(folder, paired("2"), {"3/3"}, "new");
  CHECK(folder.query("SELECT DISTINCT n FROM test") == "2");
  std::ignore = folder.query("UPDATE runs SET status = 'interrupted' WHERE batch = 'new' AND planned_points > 0");
  CHECK(folder.query("SELECT DISTINCT n FROM test") == "1");
  run_shards(folder, paired("2"), {folder.query("SELECT shard FROM runs WHERE status = 'interrupted'")}, "new");
  CHECK(folder.query("SELECT n FROM test") == "2\n2");
}

TEST_CASE("a batch takes a sweep once and one version of its file") {
  Workspace folder("scripted_runner");
  folder.run_text(paired("1"), {"--batch", "old"});
  CHECK_HAS(folder.run_text(paired("1"), {"--batch", "old"}).err, "has run 1, of these same points");
  CHECK_HAS(folder.run_text(paired("2"), {"--batch", "old", "--shard", "1/2"}).err, "another version of this file");

  folder.run_text(paired("2"), {"--batch", "tried twice"});
  std::ignore = folder.query("UPDATE runs SET status = 'interrupted' WHERE run_id = 2");
  folder.run_text(paired("2"), {"--batch", "tried twice"});
  CHECK(folder.query("SELECT DISTINCT run_id FROM test") == "3");

  folder.run_text(paired("[3, 4]"), {"--shard", "1/2", "--db", "1.db"});
  folder.run_text(paired("[3, 5]"), {"--shard", "2/2", "--db", "edited.db"});
  folder.run({"merge", "1.db", "edited.db", "--batch", "mixed"});
  CHECK(folder.query("SELECT DISTINCT run_id FROM test") == "3");
  folder.run_text(paired("[3, 4]"), {"--shard", "2/2", "--db", "2.db"});
  folder.run({"merge", "1.db", "2.db", "--batch", "whole"});
  CHECK(folder.query("SELECT DISTINCT n FROM test ORDER BY n") == "3\n4");
  CHECK_HAS(folder.run({"merge", "results.db", "--batch", "all", "--db", "other.db"}).err, "more than once");
}

TEST_CASE("a list picks points with their baselines and passes over other files") {
  Workspace folder("scripted_runner");
  folder.write("other.yaml", clean_file);
  folder.write("list", "{\"params\": {\"n\": 2, \"block\": 256}, \"experiment\": \"test\"}\r\n\r\n");
  CHECK(folder.run_text(paired("[1, 2]"), {"other.yaml", "--points", "list"}).code == 0);
  CHECK(folder.query("SELECT n, block FROM test") == "2|64\n2|256");
  CHECK(folder.query("SELECT experiment, filtered FROM runs") == "test|1");
  CHECK_HAS(folder.run({"other.yaml", "--points", "list"}).err, "--points lists none");
  folder.write("list", R"({"experiment": "test", "params": {"n": 2.0, "block": 64}}
{"experiment": "test", "params": {"n": 3, "block": 64}})");
  CHECK_HAS(folder.run({"test.yaml", "--points", "list"}).err,
            R"(1 point that test doesn't have, such as {"block":64,"n":3})");
  folder.write("list", "\nn=2\n");
  CHECK_HAS(folder.run({"other.yaml", "--points", "list"}).err, "list:2: expected a line such as");
}

TEST_CASE("a bad shard or list of GPUs is refused") {
  Workspace folder("scripted_runner");
  for (const char* shard : {"0/2", "3/2", "1", "1/0", "-1/2", "1/2x", ""})
    CHECK(folder.run_text(clean_file, {"--shard", shard}).code == 2);
  CHECK_HAS(folder.run_text(clean_file, {"--device", "0,GPU-0123"}).err, "names GPU 0 twice");
  CHECK(folder.run_text(clean_file, {"--device", "0,1"}).code == 3);
  CHECK(folder.run({"check", "test.yaml", "--device", "all"}).code == 2);
  CHECK_FALSE(std::filesystem::exists(folder.path("results.db")));
}

TEST_CASE("several GPUs run the sweep at once in one batch and are stopped and resumed together") {
  Workspace folder("scripted_runner");
  folder.write("test.yaml", paired("{from: 1, to: 30}"));
  folder.set_variable("GPUS=3");
  folder.set_variable("PAUSE=0.1");
  const Started started = folder.start({"test.yaml", "--device=all"});
  folder.wait_for_rows("SELECT count(*) FROM runs HAVING sum(status = 'running') = 3");
  kill(started.id, SIGTERM);
  const Finished stopped = started.wait();
  CHECK(stopped.code == 128 + SIGTERM);
  CHECK_HAS(stopped.err, "runner test.yaml --device=all --resume");
  CHECK(folder.query("SELECT DISTINCT status FROM runs") == "interrupted");
  folder.set_variable("PAUSE=0");
  const Finished done = folder.run({"test.yaml", "--device=all", "--resume"});
  CHECK(done.code == 0);
  CHECK_HAS(done.out, "GPU 2 (GPU-feed2)\ntest\n");
  CHECK(folder.query("SELECT count(*), count(DISTINCT gpu_uuid), count(DISTINCT batch) FROM runs") == "3|3|1");
  CHECK(folder.query("SELECT count(*) FROM test") == "180");
  CHECK(folder.query("SELECT DISTINCT arguments FROM runs") == R"(["test.yaml","--device=all"])");
  CHECK(folder.run_text(clean_and("expect: time < 0\n"), {"--device", "0,2"}).code == 1);
}

TEST_CASE("a listed point of a misspelt experiment gives a warning") {
  Workspace folder;
  folder.write("list", R"({"experiment": "test", "params": {"n": 1024, "block": 64}}
{"experiment": "tset", "params": {"n": 4096, "block": 64}}
)");
  const Finished done = folder.predict(clean_file, {"--points", "list"});
  CHECK(done.code == 0);
  CHECK_HAS(done.err,
            "warning: --points lists 1 point of 'tset', but no file has that experiment; did you mean 'test'");
}

}  // namespace
}  // namespace runner::test
