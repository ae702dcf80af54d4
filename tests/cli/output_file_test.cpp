#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("a model or a trace replaces no file of another kind") {
  Workspace folder("scripted_runner");
  folder.run_text(clean_file);
  folder.run_text(clean_file, {"--db", "other.db"});
  folder.write("notes.json", R"({"inner": {"figures": 1, "traceEvents": []}})");
  std::filesystem::create_symlink("other.db", folder.path("link.json"));
  for (const std::string file : {"results.db", "other.db", "other.db-wal", "link.json", "test.yaml", "notes.json"}) {
    const std::string before = folder.read(file);
    for (const Words& command : {Words{"calibrate", "-o", file}, Words{"explain", "--trace", file}}) {
      const Finished done = folder.run(command);
      CHECK(done.code == 2);
      CHECK_HAS(done.err, "would overwrite " + file);
    }
    CHECK((folder.read(file) == before));
  }
  CHECK_HAS(folder.run({"--copy-store", "results.db", "other.db"}).err, "other.db exists already");
}

TEST_CASE("a trace replaces a trace or an empty file and keeps its link and its permissions") {
  namespace fs = std::filesystem;
  Workspace folder("scripted_runner");
  folder.run_text(clean_file);
  fs::create_symlink("t.json", folder.path("link.json"));
  for (const char* old : {"", R"({"traceEvents": []})"}) {
    folder.write("t.json", old);
    fs::permissions(folder.path("t.json"), fs::perms::owner_read | fs::perms::owner_write);
    CHECK(folder.run({"explain", "--trace", "link.json"}).code == 0);
    CHECK_HAS(folder.read("t.json"), "scale");
    CHECK(fs::is_symlink(folder.path("link.json")));
    CHECK(fs::status(folder.path("t.json")).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
  CHECK_HAS(folder.run({"calibrate", "-o", "t.json"}).err, "which isn't a model file");
}

TEST_CASE("on a full disk the old trace stays and no part of a new file is left") {
  Workspace folder("scripted_runner");
  if (!folder.can_mount()) return;
  folder.run_text(clean_file);
  const Finished done = folder.run_mounting(R"(mkdir disk; mount -t tmpfs -o size=64k small disk
echo '{"traceEvents": []}' >disk/t.json; cat /dev/zero >disk/filler 2>/dev/null || true
"$0" explain --trace disk/t.json >/dev/null || echo "explain $?"
(cd disk; "$0" init own_kernel) || echo "init $?"
cat disk/t.json; find disk -type f | sort)");
  CHECK(done.out == "explain 3\ninit 3\n{\"traceEvents\": []}\ndisk/filler\ndisk/t.json\n");
  CHECK_HAS(done.err, "can't write disk/t.json: No space left on device");
}

TEST_CASE("a run works with a standard stream that is closed or full") {
  for (const std::string redirection : {"2>&-", "<&-", ">&-", "<&- >&- 2>&-", "2>/dev/full"}) {
    CAPTURE(redirection);
    Workspace folder("scripted_runner");
    folder.write("test.yaml", clean_file);
    CHECK(folder.run_other({"sh", "-c", "\"$0\" test.yaml " + redirection, folder.program()}).code == 0);
    CHECK(folder.query("SELECT status, count(*) FROM test GROUP BY 1") == "ok|4");
  }
}

}  // namespace
}  // namespace runner::test
