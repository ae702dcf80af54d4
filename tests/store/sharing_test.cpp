// What happens when something else has, takes or removes the store while the runner needs it.
#include <csignal>

#include <SQLiteCpp/Database.h>
#include <fcntl.h>
#include <unistd.h>

#include "runner/support/files.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// Holds a lock on one byte of a store, as another runner would. runner/store/store_file.cpp says which bytes.
class ByteLock {
 public:
  ByteLock(const std::filesystem::path& store, int64_t byte) : descriptor_(open(store.c_str(), O_RDWR | O_CLOEXEC)) {
    struct flock lock{};
    lock.l_type = F_RDLCK;
    lock.l_start = byte;
    lock.l_len = 1;
    REQUIRE(fcntl(descriptor_, F_OFD_SETLK, &lock) == 0);
  }
  ByteLock(const ByteLock&) = delete;
  ByteLock& operator=(const ByteLock&) = delete;
  ~ByteLock() { close(descriptor_); }

 private:
  int descriptor_;
};

// Its run stores the first file's points and then hangs.
Started start_hanging(Workspace& folder) {
  folder.write("test.yaml", clean_file);
  folder.write("hang.yaml", "steps: {launch: spin, grid: 1, block: 1, args: [-4]}\n");
  Started started = folder.start({"test.yaml", "hang.yaml"});
  wait_until([&] { return folder.read("calls").ends_with('H'); });
  return started;
}

TEST_CASE("after kill -9 a copy of the store without its -wal file has the finished points") {
  Workspace folder("scripted_runner");
  const Started started = start_hanging(folder);
  const auto runs_in_a_copy = [&] {
    folder.write("copy.db", folder.read("results.db"));
    return folder.run({"runs", "--db", "copy.db"}).out;
  };
  wait_until([&] { return runs_in_a_copy() == Part{"hang"}; });
  kill(started.id, SIGKILL);
  CHECK(started.wait().code == 128 + SIGKILL);
  CHECK_HAS(runs_in_a_copy(), "interrupted");
  CHECK(folder.query("SELECT count(*), count(overlap) FROM test", "copy.db") == "4|4");
  CHECK(folder.query("PRAGMA integrity_check", "copy.db") == "ok");
}

TEST_CASE("a store that another host has open is refused and left as it is") {
  Workspace folder("scripted_runner");
  folder.run_text(clean_file);
  const std::string before = folder.read("results.db");
  // These are below and above the byte of any real host.
  for (const int64_t byte : {int64_t{1} << 41, int64_t{1} << 42}) {
    const ByteLock other_host(folder.path("results.db"), byte);
    for (const Words& command : {Words{"test.yaml"}, Words{"show"}, Words{"prune", "--older-than", "0"}}) {
      const Finished done = folder.run(command);
      CHECK(done.code == 3);
      CHECK_HAS(done.err, "results.db is in use on another host");
    }
  }
  CHECK((folder.read("results.db") == before));
  CHECK(folder.run({"test.yaml"}).code == 0);
}

TEST_CASE("a host is told by its boot id so containers on one machine can share a store") {
  Workspace folder("scripted_runner");
  if (!folder.can_mount()) return;
  const Started started = start_hanging(folder);
  const Finished elsewhere =
      folder.run_mounting(R"(echo another >id; mount --bind id /proc/sys/kernel/random/boot_id; exec "$0" test.yaml)");
  CHECK(elsewhere.code == 3);
  CHECK_HAS(elsewhere.err, "in use on another host");
  CHECK(folder.run_mounting(R"(unshare -u sh -ec 'hostname container; exec "$0" test.yaml' "$0")").code == 0);
  kill(started.id, SIGTERM);
  CHECK(started.wait().code == 128 + SIGTERM);
}

TEST_CASE("a runner says that it waits for a locked store and then goes on") {
  Workspace folder("scripted_runner");
  folder.run_text(clean_file);
  SQLite::Database other(folder.path("results.db").string(), SQLite::OPEN_READWRITE);
  other.exec("BEGIN IMMEDIATE");
  const Started started = folder.start({"test.yaml"});
  wait_until([&] { return read_file(started.err).value_or("") == Part{"Waiting for the store results.db"}; });
  other.exec("COMMIT");
  CHECK(started.wait().code == 0);
  CHECK(folder.query("SELECT count(*) FROM test_history") == "8");
}

TEST_CASE("a run ends with 3 if its store is deleted or replaced") {
  for (const bool replace : {false, true}) {
    Workspace folder("scripted_runner");
    folder.write("test.yaml", clean_with("[1024, 4096]", "{from: 1, to: 200}"));
    folder.set_variable("PAUSE=0.05");
    const Started started = folder.start({"test.yaml"});
    folder.wait_for_rows("SELECT 1 FROM results");
    std::filesystem::remove(folder.path("results.db"));
    if (replace) folder.write("results.db", "another file");
    const Finished done = started.wait();
    CHECK(done.code == 3);
    CHECK_HAS(done.err, "results.db was deleted, moved or replaced");
    CHECK(folder.read("results.db") == (replace ? "another file" : ""));
  }
}

TEST_CASE("a store isn't upgraded under an older runner that is writing to it") {
  Workspace folder("scripted_runner");
  std::filesystem::copy(source_path("tests/store/fixtures/version_4.db"), folder.path("results.db"));
  std::ignore = folder.query("UPDATE runs SET status = 'running' WHERE run_id = 4");
  const ByteLock older_runner(folder.path("results.db"), (int64_t{1} << 40) + 4);
  const Finished done = folder.run_text(clean_file);
  CHECK(done.code == 3);
  CHECK_HAS(done.err, "while an older runner is writing run 4");
  CHECK_HAS(folder.run({"show", "1"}).out, "Run 1, measured on");
  CHECK(folder.query("PRAGMA user_version") == "4");
}

}  // namespace
}  // namespace runner::test
