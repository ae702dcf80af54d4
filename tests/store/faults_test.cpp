#include <atomic>
#include <csignal>
#include <future>

#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("four runners and the sqlite3 shell share a store while it is being made") {
  for (int round = 0; round < 5; ++round) {
    Workspace folder("scripted_runner");
    Workspace elsewhere;
    folder.write("test.yaml", clean_with("[1024, 4096]", "{from: 1, to: 20}"));
    std::atomic<bool> done = false;
    auto reader = std::async(std::launch::async, [&] {
      std::string errors;
      for (bool last = false; !last;) {
        last = done;
        errors += elsewhere
                      .run_other({"sqlite3", "-cmd", ".timeout 30000", folder.path("results.db"),
                                  "SELECT count(*) FROM sqlite_schema"})
                      .err;
      }
      return errors;
    });
    std::vector<Started> runners(4);
    for (Started& started : runners) started = folder.start({"test.yaml"});
    for (const Started& started : runners) CHECK(started.wait().code == 0);
    done = true;
    CHECK(reader.get().empty());
    CHECK(folder.query("SELECT count(*), count(overlap), count(DISTINCT run_id) FROM test_history") == "160|160|4");
    CHECK(folder.query("SELECT DISTINCT status FROM runs") == "complete");
  }
}

TEST_CASE("a full disk ends the run with its cause and the committed points can be resumed") {
  Workspace folder("scripted_runner");
  if (!folder.can_mount()) return;
  folder.write("test.yaml", clean_with("[1024, 4096]", "{from: 1, to: 50}"));
  const Finished done = folder.run_mounting(R"(mkdir disk; mount -t tmpfs -o size=700k small disk
"$0" test.yaml --db disk/results.db || code=$?
cp disk/* .; exit "$code")");
  CHECK(done.code == 3);
  CHECK_HAS(done.err, "disk is full");
  CHECK(folder.query("PRAGMA integrity_check") == "ok");
  CHECK(folder.number("SELECT count(*) FROM results") > 0);
  CHECK(folder.run({"test.yaml", "--resume"}).code == 0);
  CHECK(folder.query("SELECT count(*), count(overlap) FROM test_history") == "100|100");
}

TEST_CASE("a store that can't be written says why and can still be shown and merged") {
  namespace fs = std::filesystem;
  Workspace folder;
  const std::string store = "kept 100%?#/results.db";
  const fs::path place = folder.path(store).parent_path();
  fs::create_directory(place);
  folder.predict(clean_file, {"--db", store});
  const std::string before = folder.read(store);
  for (const fs::path& locked : {place, folder.path(store)}) {
    fs::permissions(locked, fs::perms::owner_write, fs::perm_options::remove);
    const Finished done = folder.run_unprivileged({"test.yaml", "--device", "model:h100", "--db", store});
    CHECK(done.code == 3);
    CHECK_HAS(done.err, locked == place ? "its folder: Permission denied" : "the file: Permission denied");
    CHECK(folder.run_unprivileged({"prune", "--older-than", "0", "--db", store}).code == 3);
    CHECK_HAS(folder.run_unprivileged({"show", "--db", store}).out, "4 points");
    CHECK(folder.run_unprivileged({"merge", store}).code == 0);
    fs::permissions(locked, fs::perms::owner_write, fs::perm_options::add);
  }
  CHECK((folder.read(store) == before));
  CHECK(std::distance(fs::directory_iterator(place), {}) == 1);
}

TEST_CASE("a store on a full disk is read whole and writing to it names the cause") {
  for (const bool killed : {false, true}) {
    CAPTURE(killed);
    Workspace folder("scripted_runner");
    if (!folder.can_mount()) return;
    folder.write("test.yaml", clean_file);
    folder.write("hang.yaml", "steps: {launch: spin, grid: 1, block: 1, args: [-4]}\n");
    // After a kill, the points are in the -wal file.
    const Started started = folder.start({"test.yaml", killed ? "hang.yaml" : "--verbose"});
    if (killed) {
      wait_until([&] { return folder.read("calls").ends_with('H'); });
      kill(started.id, SIGKILL);
    }
    std::ignore = started.wait();
    const Finished done = folder.run_mounting(R"(mkdir disk; mount -t tmpfs -o size=2m small disk
mv results.db* disk; cat /dev/zero >disk/filler 2>/dev/null || true
"$0" show 1 --db disk/results.db; "$0" merge disk/results.db; "$0" test.yaml --db disk/results.db)");
    CHECK_HAS(done.out, "4 points");
    CHECK(folder.query("SELECT count(*) FROM test") == "4");
    CHECK(done.code == 3);
    CHECK((done.err == Part{"No space left on device"} || done.err == Part{"disk is full"}));
  }
}

TEST_CASE("text in any encoding is stored as valid UTF-8") {
  Workspace folder("scripted_runner");
  folder.write("k.cu", "// caf\xE9\n__global__ void k() {}\n");
  folder.write("caf\xE9.yaml", "kernels: {k: {file: k.cu}}\nsteps: {launch: k, grid: 1, block: 32, estimate: 1ms}\n");
  CHECK(folder.run({"caf\xE9.yaml", "--batch", "cut short \xE2\x82", "--tag", "a=\xFF"}).code == 0);
  CHECK(folder.query("SELECT text FROM sources") == "// caf\uFFFD\n__global__ void k() {}\n");
  const std::string everything = folder.query("SELECT * FROM runs") + folder.query("SELECT * FROM results");
  CHECK_HAS(everything, "caf\uFFFD.yaml");
  CHECK(valid_utf8(everything) == everything);
}

}  // namespace
}  // namespace runner::test
