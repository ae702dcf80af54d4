#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

constexpr const char* linked_file = R"(sweep: {block: [48, 256]}
kernels: {k: {file: k.cu}}
cases: {a: &k {launch: k, grid: 1, block: block, estimate: block * 1us}, b: *k, c: {launch: spin, grid: 1, block: 1, args: [1ms]}}
baseline: {case: c}
expect: speedup > 0
)";

std::string row_counts(const Workspace& folder, const std::string& store) {
  Words counts;
  for (const char* table : {"runs", "results", "samples", "metrics", "operations", "findings", "kernels", "telemetry",
                            "expectations", "sources", "acceptances"})
    counts.push_back(folder.query(std::string("SELECT count(*) FROM ") + table, store));
  return joined(counts);
}

TEST_CASE("merging brings each run whole and once however often it is repeated") {
  Workspace folder("scripted_runner");
  folder.write("k.cu", "__global__ void k() {}");
  REQUIRE(folder.run_text(linked_file, {"--db", "a.db"}).code == 0);
  folder.run({"accept", "test", "--db", "a.db"});
  CHECK_HAS(folder.run({"merge", "a.db"}).out, "a.db: 1 run added");
  CHECK_HAS(folder.run({"merge", "a.db", "results.db", "./a.db"}).out, "0 runs added, 1 there already");
  CHECK(row_counts(folder, "results.db") == row_counts(folder, "a.db"));
  CHECK(folder.run({"show"}).out == folder.run({"show", "--db", "a.db"}).out);

  folder.run_text(linked_file, {"--db", "b.db"});
  folder.run({"merge", "results.db", "--db", "b.db", "--batch", "it's new"});
  CHECK(folder.query("SELECT run_id FROM runs WHERE batch = 'it''s new'", "b.db") == "2");
  CHECK(folder.query("SELECT run_id FROM acceptances", "b.db") == "2");
  CHECK(folder.query("PRAGMA foreign_key_check", "b.db").empty());
  CHECK(
      folder.query("SELECT count(*) FROM test_history AS p JOIN test_history AS b ON b.point_id = p.baseline_id"
                   " JOIN test_history AS s ON s.point_id = coalesce(p.same_as, p.point_id) WHERE b.run_id = p.run_id"
                   " AND s.run_id = p.run_id AND b.case_name = 'c' AND b.block = p.block AND s.median_us = p.median_us",
                   "b.db") == "12");
}

TEST_CASE("a merged run that was unfinished is brought up to date and never back") {
  Workspace folder("scripted_runner");
  const std::string file = "sweep: {s: [-5], trial: [1, 2]}\nsteps: {launch: spin, grid: 1, block: 1, args: [s]}\n";
  CHECK(folder.run_text(file, {"--db", "task.db"}).code == 3);
  std::filesystem::copy(folder.path("task.db"), folder.path("early.db"));
  folder.run({"merge", "task.db"});
  std::filesystem::remove(folder.path("broken"));
  folder.run_text(file, {"--db", "task.db", "--resume"});
  CHECK_HAS(folder.run({"merge", "task.db", "early.db"}).out, "1 brought up to date");
  CHECK(folder.query("SELECT run_id, status, (SELECT count(*) FROM results) FROM runs") == "1|complete|2");
}

TEST_CASE("nothing is merged if one of the files is no store") {
  Workspace folder;
  folder.predict(clean_file, {"--db", "a.db"});
  for (const char* bad : {"test.yaml", "missing.db"}) {
    const Finished done = folder.run({"merge", "a.db", bad});
    CHECK(done.code == 3);
    CHECK_HAS(done.err, bad);
  }
  CHECK_FALSE(std::filesystem::exists(folder.path("results.db")));
}

TEST_CASE("pruning drops old samples and traces and keeps the results") {
  Workspace folder("scripted_runner");
  folder.run_text(clean_and("measure: {samples: 1000}\n"));
  folder.run_text(clean_file);
  std::ignore =
      folder.query("UPDATE runs SET started_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-31 days') WHERE run_id = 1");
  const std::string shown = folder.run({"show", "1"}).out;
  const auto size = std::filesystem::file_size(folder.path("results.db"));
  CHECK_HAS(folder.run({"prune", "--older-than", "32"}).out, "of 0 runs");
  CHECK_HAS(folder.run({"prune", "--older-than", "30d"}).out,
            "Dropped 12000 samples and 4 traced operations of 1 run.");
  CHECK(folder.query(
            "SELECT DISTINCT run_id FROM samples JOIN operations USING (point_id) JOIN results USING (point_id)") ==
        "2");
  CHECK(folder.query("SELECT pruned_at IS NOT NULL FROM runs") == "1\n0");
  CHECK(folder.run({"show", "1"}).out == shown);
  CHECK_HAS(folder.run({"explain", "1"}).out, "pruned");
  CHECK(std::filesystem::file_size(folder.path("results.db")) < size);
  for (const char* age : {"-1", "soon", "3 weeks", "nan", ""})
    CHECK(folder.run({"prune", "--older-than", age}).code == 2);
  CHECK(folder.run({"prune"}).code == 2);
}

TEST_CASE("accepting names the latest measured run and the points that match") {
  Workspace folder("scripted_runner");
  folder.run_text(clean_file);
  folder.predict(clean_file);
  const std::string reason = "a\"b'); DROP TABLE runs;--";
  CHECK_HAS(folder.run({"accept", "TEST", "--params", R"({"n": 1024})", "--reason", reason}).out, "2 points");
  CHECK_HAS(folder.run({"accept", "test"}).out, "every point of test, as of run 1");
  CHECK(folder.query("SELECT experiment, params, run_id, reason FROM acceptances") ==
        R"(test|{"block":256,"n":1024}|1|)" + reason + "\n" + R"(test|{"block":64,"n":1024}|1|)" + reason +
            "\ntest||1|");
  CHECK_HAS(folder.run({"accept", "tset"}).err, "did you mean 'test'");
  CHECK_HAS(folder.run({"accept", "test", "--run", "2"}).err, "isn't a measured run");
  CHECK_HAS(folder.run({"accept", "test", "--params", R"({"n": 5})"}).err, "no point of 'test' has");
  CHECK_HAS(folder.run({"accept", "test", "--params", "n=5"}).err, "takes a JSON object");
  CHECK(folder.query("SELECT count(*) FROM acceptances") == "3");
}

TEST_CASE("merging takes the fuller copy of a run in either order") {
  Workspace folder("scripted_runner");
  folder.write("k.cu", "__global__ void k() {}");
  folder.run_text(linked_file, {"--db", "whole.db"});
  std::filesystem::copy(folder.path("whole.db"), folder.path("pruned.db"));
  folder.run({"prune", "--older-than", "0", "--db", "pruned.db"});
  folder.run({"merge", "pruned.db", "--batch", "mine"});
  folder.run({"accept", "test"});
  REQUIRE(folder.query("SELECT count(*) FROM samples") == "0");
  CHECK_HAS(folder.run({"merge", "whole.db"}).out, "1 brought up to date");
  CHECK_HAS(folder.run({"merge", "pruned.db"}).out, "1 there already");
  folder.run({"accept", "test", "--db", "whole.db"});
  CHECK(row_counts(folder, "results.db") == row_counts(folder, "whole.db"));
  CHECK(folder.query("SELECT run_id, batch, pruned_at FROM runs") == "1|mine|");
}

TEST_CASE("merging brings the control runs that were made on another copy") {
  Workspace folder("scripted_runner");
  folder.run_text("steps: {launch: spin, threads: 64, block: 1, args: [1ms]}\n", {"--db", "a.db"});
  folder.run({"merge", "a.db"});
  folder.run({"explain", "--db", "a.db"});
  CHECK(folder.query("SELECT count(control) FROM findings") == "0");
  folder.run({"merge", "a.db"});
  CHECK(folder.query("SELECT count(control) FROM findings") == "1");
}

}  // namespace
}  // namespace runner::test
