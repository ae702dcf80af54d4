#include <SQLiteCpp/Database.h>
#include "runner/support/files.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("a store of the first version opens whole and takes new runs") {
  Workspace folder;
  SQLite::Database(folder.path("results.db"), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec(read_file(source_path("tests/store/version_1.sql")).value_or(""));
  const std::string everything = "SELECT * FROM runs, results, (SELECT count(*), sum(end_us) FROM operations), (SELECT count(*) FROM metrics)"
                                 " WHERE runs.run_id = 1 AND results.run_id = 1";
  const std::string before = folder.query(everything);
  CHECK_HAS(folder.run({"show"}).out, "4 points");
  CHECK_HAS(folder.run({"explain"}).out, "default |####");
  CHECK(folder.predict(clean_file).code == 0);
  CHECK(folder.query(everything) == before);
  CHECK(folder.query("SELECT count(*) FROM test_history") == "8");
}

}  // namespace
}  // namespace runner::test
