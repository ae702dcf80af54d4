#include <SQLiteCpp/Database.h>

#include "runner/support/files.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("a store of the first version keeps its rows and takes new runs") {
  Workspace folder;
  SQLite::Database(folder.path("results.db"), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec(read_file(source_path("schema/001_results.sql")).value_or("") + R"(
PRAGMA application_id = 0x52554E52; PRAGMA user_version = 1;
INSERT INTO runs (run_uuid, batch, experiment, file, started_at, status, filtered, predicted, planned_points, host, gpu,
                  runner_version, seed, arguments, environment, tags, source)
VALUES ('u', 'b', 'test', 'test.yaml', '2026-01-01T00:00:00Z', 'complete', 0, 0, 1, 'h', 'g', '0', 1, '[]', '{}', '{}', 'steps: []');
INSERT INTO runner_points (run_id, position, params, status, clock, cache, samples, median_us) VALUES (1, 0, '{}', 'ok', 'wall', 'warm', 1, 7);
INSERT INTO operations VALUES (1, 0, 1, 'kernel', 'empty', 'default', 0, 2, NULL, '1', '1');)");
  CHECK_HAS(folder.run({"show"}).out, "7.00 µs");
  CHECK_HAS(folder.run({"explain"}).out, "default |####");
  CHECK(folder.predict(clean_file).code == 0);
  CHECK(folder.query("SELECT count(*), sum(median_us = 7) FROM test_history") == "5|1");
}

}  // namespace
}  // namespace runner::test
