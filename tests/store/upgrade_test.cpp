// The fixtures were written by the runner as it was at each schema version, and never change.
#include <fmt/format.h>

#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

namespace fs = std::filesystem;

// A query for each table and view, with the columns that it has now.
Words queries_of_everything(const Workspace& folder) {
  return split(folder.query(R"(SELECT format('SELECT %s FROM "%w"', group_concat(format('"%w"', c.name)), t.name)
    FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type IN ('table', 'view') GROUP BY t.name)"),
               "\n");
}

void check_opens_whole(const fs::path& fixture) {
  Workspace folder("scripted_runner");
  fs::copy(fixture, folder.path("results.db"));
  fs::copy(fixture, folder.path("before.db"));
  const Words queries = queries_of_everything(folder);
  REQUIRE(queries.size() > 10);
  REQUIRE(folder.number("SELECT count(*) FROM samples") > 0);

  fs::permissions(folder.path("before.db"), fs::perms::owner_read);
  const std::string read_only = folder.run_unprivileged({"show", "1", "--db", "before.db"}).out;
  fs::permissions(folder.path("before.db"), fs::perms::owner_all);
  CHECK_HAS(read_only, "Run 1, measured on");
  CHECK(folder.run({"show", "1"}).out == read_only);
  for (const std::string& query : queries)
    CHECK_MESSAGE((folder.query(query) == folder.query(query, "before.db")), query);
  CHECK(folder.query("SELECT units FROM runs WHERE run_id = 1") == R"({"size":"bytes"})");
  CHECK_HAS(folder.run({"explain", "1"}).out, "|#");

  const std::string experiment = folder.query("SELECT experiment FROM runs WHERE run_id = 1");
  const std::string history = fmt::format("SELECT count(*) FROM {}_history", experiment);
  const double points = folder.number(history);
  CHECK(folder.run_text(clean_and("name: " + experiment + "\n")).code == 0);
  CHECK(folder.number(history) == points + 4);
  CHECK(folder.query("PRAGMA integrity_check") == "ok");
}

TEST_CASE("a store of each earlier version opens whole and takes new runs") {
  REQUIRE(fs::exists(source_path("tests/store/fixtures/version_1.db")));
  for (const auto& fixture : fs::directory_iterator(source_path("tests/store/fixtures"))) check_opens_whole(fixture);
}

TEST_CASE("the rows of version 4 get their present meaning when it is opened or merged") {
  Workspace folder("scripted_runner");
  fs::copy(source_path("tests/store/fixtures/version_4.db"), folder.path("old.db"));
  for (const char* change : {
           "UPDATE runner_points SET cache = 'cold' WHERE run_id = 2",
           "UPDATE findings SET code = 'noisy' WHERE point_id = (SELECT min(point_id) FROM own)",
           R"(UPDATE runs SET arguments = '["a.yaml","--batch=nightly-20260314T021700Z-5f3a9c"]' WHERE run_id = 3)",
           R"(UPDATE runs SET tags = '{"nightly":"confirm"}' WHERE run_id = 4)",
           "UPDATE runner_texts SET text = CAST(x'636166E9' AS TEXT)",
           "UPDATE runner_columns SET name = 'state' WHERE name = 'rate'",
           "UPDATE metrics SET name = 'state' WHERE name = 'rate'",
           "CREATE VIEW mine AS SELECT count(*) FROM results",
       })
    std::ignore = folder.query(change, "old.db");
  CHECK(folder.run({"merge", "old.db"}).code == 0);
  for (const char* store : {"old.db", "results.db"}) {
    CAPTURE(store);
    CHECK(folder.query("SELECT cache, state, doubtful FROM own", store) == "dirty|kept|1\ndirty|kept|0");
    CHECK(folder.query("SELECT DISTINCT status, cache, state FROM results WHERE run_id = 1 ORDER BY 1", store) ==
          "ok|warm|kept\nskipped|warm|");
    CHECK(folder.query("SELECT purpose FROM runs ORDER BY run_id", store) == "sweep\nsweep\nnightly\nconfirm");
    CHECK(folder.query("SELECT DISTINCT purpose FROM own_history", store) == "sweep");
    CHECK(folder.query("SELECT DISTINCT typeof(state) FROM download WHERE status = 'ok'", store) == "real");
    CHECK(folder.query("SELECT text FROM sources", store) == "caf\uFFFD");
  }
  CHECK(folder.query("SELECT * FROM mine", "old.db") == "26");
}

TEST_CASE("only a sweep or a nightly can be an experiment's view") {
  Workspace folder("scripted_runner");
  for (const char* purpose : {"sweep", "nightly", "confirm", "ab", "trace"})
    CHECK(folder.run_text(clean_file, {"--purpose", purpose}).code == 0);
  CHECK(folder.query("SELECT DISTINCT run_id FROM test") == "2");
  CHECK(folder.query("SELECT DISTINCT purpose FROM test_history ORDER BY run_id") ==
        "sweep\nnightly\nconfirm\nab\ntrace");
}

}  // namespace
}  // namespace runner::test
