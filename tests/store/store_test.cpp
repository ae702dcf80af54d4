#include "runner/store/names.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

std::string columns_of(const Workspace& folder, const std::string& table) {
  return folder.query("SELECT group_concat(name, ' ') FROM pragma_table_info('" + table + "')");
}

TEST_CASE("names that the store can't take are refused") {
  for (const std::string name : {"runs", "Results", "sqlite_x", "runner_x", "runner", "a_history"}) {
    CHECK_HAS(errors_of(clean_and("name: " + name + "\n")), "the store can't take the name '" + name + "'");
  }
  CHECK_HAS(errors_of("sweep: {Status: 1}\nsteps: []\n"), "the store can't take the name 'Status'");
  CHECK_HAS(errors_of("sweep: {n: 1, N: 2}\nsteps: []\n"), "to SQL it is the same as 'n'");
  CHECK_HAS(errors_of("metrics: {driver: 1}\nsteps: []\n"), "it has a column of that name");
  CHECK_HAS(errors_of("steps: {mark: min}\n"), "the store can't take the name 'min_us'");
  CHECK_HAS(errors_of(clean_and("name: a\"b'); DROP TABLE runs;--\n")), "can't be a name");
}

TEST_CASE("a name that starts with a digit gets a warning and works as a view") {
  Workspace folder;
  folder.write("01-first.yaml", "steps: []\n");
  CHECK_HAS(folder.run({"01-first.yaml", "--device", "model:h100"}).err, "write it as \"01_first\"");
  CHECK(folder.query("SELECT status FROM \"01_first\"") == "ok");
}

TEST_CASE("a keyword gets a warning and works as a column") {
  Workspace folder;
  CHECK_HAS(folder.predict("sweep: {order: [1, 2]}\nsteps: []\n").err, "warning: 'order' is an SQL keyword");
  CHECK(folder.query("SELECT \"order\" FROM test") == "1\n2");
}

TEST_CASE("every public table is refused as a name and the views have their columns") {
  Workspace folder;
  REQUIRE(folder.predict("sweep: {a: 1}\ncases: {p: {mark: done}}\nmetrics: {m: a}\n").code == 0);
  const std::string results = joined(result_columns(), " ");
  CHECK(columns_of(folder, "results") == results + " state doubtful");
  CHECK(columns_of(folder, "test") == results + " gpu a case_name m done_us wall_us issue_us cpu_us state doubtful");
  CHECK_HAS(columns_of(folder, "test_history"), results + " gpu started_at driver git_commit a case_name m");
  CHECK(folder.query("SELECT group_concat(name, ' ') FROM (SELECT name FROM sqlite_schema WHERE name NOT LIKE 'runner%'"
                     " AND name NOT LIKE 'sqlite%' AND name NOT LIKE 'test%' ORDER BY 1)") ==
        "acceptances expectations findings kernels metrics operations results runs samples sources telemetry");
  CHECK(folder.query("PRAGMA foreign_key_check").empty());
}

TEST_CASE("params are canonical JSON without lets") {
  Workspace folder;
  folder.predict("sweep: {z: 2.0, B: 1e6, a: 0.5, on_: yes, g: [[126, 256]], w: word}\nlet: {k: 1}\nsteps: []\n");
  CHECK(folder.query("SELECT params FROM results") ==
        R"({"B":1000000,"a":0.5,"g":"126x256","on_":true,"w":"word","z":2})");
}

TEST_CASE("the experiment's view prefers a measured and complete and unfiltered batch") {
  Workspace folder("scripted_runner");
  const auto shown = [&] { return folder.query("SELECT DISTINCT run_id FROM test"); };
  folder.predict(clean_file);
  CHECK(shown() == "1");
  folder.run_text(clean_file, {"--only", "n == 1024"});
  CHECK(shown() == "2");
  folder.run_text(clean_file);
  folder.predict(clean_file);
  folder.run_text(clean_file, {"--set", "n=8"});
  CHECK(shown() == "3");
  CHECK(folder.query("SELECT count(DISTINCT run_id) FROM test_history") == "5");
}

TEST_CASE("views follow the axes and older runs stay readable") {
  Workspace folder;
  folder.predict("sweep: {old: 1, N: 2}\nsteps: []\n");
  folder.predict("name: TEST\nsweep: {fresh: 3}\nmetrics: {n: 4}\nsteps: []\n");
  CHECK_LACKS(columns_of(folder, "test"), " old");
  CHECK(folder.query("SELECT old, n, fresh FROM test_history") == "1|2|\n|4.0|3");
  CHECK(folder.run({"show", "1"}).code == 0);
}

TEST_CASE("a repeated run keeps the history's view unless that is gone or another runner's") {
  Workspace folder;
  const auto is_kept_after = [&](const std::string& change) {
    std::ignore = folder.query("DROP VIEW test_history");
    std::ignore = folder.query("CREATE VIEW test_history AS /* made by runner */ SELECT 0 AS stale");
    std::ignore = folder.query(change);
    REQUIRE(folder.predict(clean_file).code == 0);
    REQUIRE_FALSE(columns_of(folder, "test_history").empty());
    return columns_of(folder, "test_history") == "stale";
  };
  folder.predict(clean_file);
  CHECK(is_kept_after("SELECT 1"));
  CHECK_FALSE(is_kept_after("DROP VIEW test_history"));
  CHECK_FALSE(is_kept_after("UPDATE runs SET runner_version = 'older'"));
  CHECK_FALSE(is_kept_after("DELETE FROM runner_columns WHERE position = 0"));
}

TEST_CASE("a file that isn't our store is left as it was") {
  Workspace folder;
  std::string cause;
  SUBCASE("text") {
    folder.write("results.db", "notes, not a database, and long enough to have a header");
    cause = "not a database";
  }
  SUBCASE("one byte") {
    folder.write("results.db", "x");
    cause = "not a database";
  }
  SUBCASE("another program's database") {
    std::ignore = folder.query("CREATE TABLE theirs (a)");
    cause = "not a store of runner's";
  }
  SUBCASE("a later version") {
    folder.predict(clean_file);
    std::ignore = folder.query("PRAGMA user_version = 99");
    cause = "written by a newer runner";
  }
  const std::string before = folder.read("results.db");
  for (const Finished& done : {folder.predict(clean_file), folder.run({"show"})}) {
    CHECK(done.code == 3);
    CHECK_HAS(done.err, cause);
  }
  CHECK((folder.read("results.db") == before));
}

TEST_CASE("someone's own view is never replaced") {
  Workspace folder;
  folder.predict(clean_and("name: other\n"));
  std::ignore = folder.query("CREATE VIEW test AS SELECT 42");
  const Finished done = folder.predict(clean_file);
  CHECK(done.code == 3);
  CHECK_HAS(done.err, "a view 'test' that isn't runner's");
  CHECK(folder.query("SELECT * FROM test") == "42");
}

}  // namespace
}  // namespace runner::test
