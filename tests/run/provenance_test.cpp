#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("a run records where it came from") {
  Workspace folder("scripted_runner");
  folder.set_variable("CUDA_ANYTHING=a=b");
  const std::string text = clean_and("question: Why?\n");
  folder.run_text(text, {"--tag", "k=v", "--tag", "empty="});
  CHECK(
      folder.query(
          "SELECT experiment, question, status, gpu, gpu_uuid, driver, toolkit, filtered, predicted, tags FROM runs") ==
      R"(test|Why?|complete|Scripted GPU|GPU-0123abcd|1.2.3|4.5|0|0|{"empty":"","k":"v"})");
  CHECK(folder.query("SELECT source FROM runs") == text);
  CHECK(folder.query("SELECT environment ->> 'CUDA_ANYTHING', environment ->> 'PATH', arguments ->> 1 FROM runs") ==
        "a=b||--tag");
  CHECK(folder.query("SELECT started_at <= finished_at, abs(unixepoch(started_at) - unixepoch()) < 600, started_at "
                     "LIKE '%T%Z' FROM runs") == "1|1|1");
  CHECK(folder.query("SELECT host FROM runs") + '\n' == folder.run_other({"uname", "-n"}).out);
}

TEST_CASE("the commit is that of the experiment's repository and dirty means it doesn't tell what ran") {
  Workspace folder;
  const auto git = [&](Words arguments) {
    arguments.insert(arguments.begin(),
                     {"git", "-C", "my repo", "-c", "user.name=test", "-c", "user.email=test@example.com"});
    return folder.run_other(arguments).out;
  };
  const auto recorded = [&](const std::string& file) {
    folder.run({file, "--device", "model:h100"});
    return folder.query("SELECT git_commit, git_dirty FROM runs ORDER BY run_id DESC LIMIT 1");
  };
  folder.write("outside.yaml", clean_file);
  folder.write("my repo/a.yaml", clean_file);
  git({"init"});
  git({"add", "a.yaml"});
  git({"commit", "-m", "first"});
  const std::string commit(trimmed(git({"rev-parse", "HEAD"})));
  folder.write("my repo/untracked.yaml", clean_file);

  CHECK(recorded("my repo/a.yaml") == commit + "|0");
  CHECK(recorded("my repo/untracked.yaml") == commit + "|1");
  folder.write("my repo/a.yaml", clean_and("# changed\n"));
  CHECK(recorded("my repo/a.yaml") == commit + "|1");
  CHECK(recorded("outside.yaml") == "|");
}

TEST_CASE("a checkout that git refuses to read gives a warning with git's words") {
  Workspace folder;
  folder.write("repo/a.yaml", clean_file);
  folder.run_other({"git", "init", "repo"});
  const Words run{"repo/a.yaml", "--device", "model:h100"};
  // Before the first commit there is nothing to lose.
  CHECK_LACKS(folder.run(run).err, "git");
  folder.set_variable("GIT_TEST_ASSUME_DIFFERENT_OWNER=1");
  folder.set_variable("GIT_CONFIG_GLOBAL=/dev/null");
  folder.set_variable("GIT_CONFIG_NOSYSTEM=1");
  folder.set_variable("LC_ALL=C");
  const Finished done = folder.run(run);
  CHECK(done.code == 0);
  CHECK_HAS(done.err, "warning: no git commit is stored");
  CHECK_HAS(done.err, "dubious ownership");
  CHECK_HAS(done.err, "safe.directory");
}

}  // namespace
}  // namespace runner::test
