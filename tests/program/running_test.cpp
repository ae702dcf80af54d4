// Programs need no GPU, so these run real ones.
#include <csignal>

#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// A file that runs this shell script, which gets `n` as $1.
std::string script_file(Workspace& folder, const std::string& script, const std::string& more = "") {
  folder.write("app.sh", script);
  return "sweep: {n: [1, 2]}\nprogram:\n  run: sh app.sh {n}\n" + more;
}

constexpr const char* once = "measure: {samples: 1, warmup: 0}\n";

bool is_alive(const std::string& id) { return kill(std::stoi(id), 0) == 0; }

TEST_CASE("times and metrics are read from the last match on either stream") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(script_file(folder,
                                                    R"(echo $1 >> runs; printf 'took 9 ms\rtook 8 ms, took %s.5 ms\n' $1
printf 'loss +1e-%s \377' $1 >&2; echo score nan)",
                                                    R"(  read:
    step: {pattern: 'took (\S+) ms', unit: ms}
    loss: 'loss (\S+)'
    score: 'score (\S+)'
measure: {clock: step}
baseline: {n: 2}
metrics: {both: step * loss}
expect: loss < 0.5
)"));
  CHECK(done.code == 0);
  CHECK(folder.query("SELECT n, median_us, step_us, loss, score, round(both, 6), samples, wall_us > 0 FROM test") ==
        "1|1500.0|1500.0|0.1||0.00015|6|1\n2|2500.0|2500.0|0.01||2.5e-05|6|1");
  // A warm-up, six samples and a trace.
  CHECK(split(folder.read("runs"), "\n").size() == 16);
  CHECK_HAS(done.err, "going on without a trace: the program never started CUDA");
}

TEST_CASE("a pattern that matches on both streams must find the same number") {
  Workspace folder("scripted_runner");
  for (const std::string script : {"echo took 9; echo took 1; echo took $1 >&2", "echo took $1 >&2; echo took 1"}) {
    const Finished done =
        folder.run_text(script_file(folder, script, "  read: {t: 'took (\\S+)'}\n" + std::string(once)));
    CHECK(folder.query("SELECT status, t FROM test") == "ok|1.0\nfailed|");
    CHECK_HAS(done.out, "found '1' on standard output and '2' on standard error");
  }
}

TEST_CASE("a metric that is NaN or infinite in any sample fails an expectation of it") {
  for (const std::string word : {"nan", "-nan", "inf"}) {
    Workspace folder("scripted_runner");
    const Finished done = folder.run_text(
        script_file(folder, "if [ $1 = 2 ] && mkdir once; then echo loss " + word + "; else echo loss 0.01; fi",
                    "  read: {loss: 'loss (\\S+)'}\nmeasure: {samples: 3, warmup: 0}\nmetrics: {twice: 2 * "
                    "loss}\nexpect: loss < 0.1\n"));
    CHECK(done.code == 1);
    CHECK_HAS(done.out, "loss = " + word);
    CHECK(folder.query("SELECT status, loss, twice FROM test") == "ok|0.01|0.02\nok||");
  }
}

TEST_CASE("a command is split as a shell would, and no shell sees a parameter") {
  Workspace folder("scripted_runner");
  folder.write("app.sh", R"(for word; do printf '[%s]' "$word"; done > words; echo "$SETTING" >> words)");
  const auto words_of = [&](const std::string& command) {
    folder.run_text("sweep: {w: [\"'a b; $(touch bad)'\"], n: [3]}\nprocess: {env: {SETTING: n}}\nprogram:\n  run: " +
                    command + "\n" + once);
    return folder.read("words");
  };
  CHECK(words_of(R"(sh app.sh {w} --n={n * 2}x '' "q \" {n}" 'r|s' t\ u {{v}})") ==
        "[a b; $(touch bad)][--n=6x][][q \" 3][r|s][t u][{v}]3\n");
  CHECK(words_of("[sh, app.sh, '{w}', 'x y', 010]") == "[a b; $(touch bad)][x y][010]3\n");
  CHECK(words_of("|\r\n    sh app.sh \\\r\n      {n} {w}\r") == "[3][a b; $(touch bad)]3\n");
  CHECK(words_of("sh app.sh one \\\n    two") == "[one][two]3\n");
  CHECK(words_of("|\n    sh app.sh a#b # c \\") == "[a#b]3\n");
  CHECK_FALSE(std::filesystem::exists(folder.path("bad")));
}

TEST_CASE("mistakes in a program's section are refused with their causes") {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"run: ./app | tee log", "no shell sees this command, so '|' means nothing"},
      {"run: ./app \"$HOME\"", "'$' isn't expanded"},
      {"run: N=1 ./app", "set N under 'process"},
      {"run: ./app 'a", "this quote is never closed"},
      {"run: ./app {m}", "unknown name 'm'"},
      {"run: find -exec ls {}", "for a brace itself, write {{"},
      {"run: [./app, {n}]", "put it in quotes"},
      {"run: |\n    make\n    ./app", "this starts a second command"},
      {"build: make", "run"},
      {"run: ./app\n  read: {t: 'took \\S+'}", "put brackets around the number"},
      {"run: ./app\n  read: {t: 'took (\\S+'}", "isn't a regular expression"},
      {"run: ./app\n  read: {t: {pattern: (.), unit: GB}}", "'unit' is that of a time"},
      {"run: ./app\n  read: {t: (.)}\nmeasure: {clock: t}", "is a time only if"},
      {"run: ./app\nmeasure: {clock: gpu}", "can't be timed with 'clock: gpu'"},
      {"run: ./app\nmeasure: {cache: cold}", "'cache' doesn't go with 'program'"},
      {"run: ./app\nsteps: []", "'steps' doesn't go with 'program'"},
      {"run: ./app\ncases: {a: []}", "'cases' doesn't go with 'program'"}};
  for (const auto& [section, message] : mistakes) CHECK_HAS(errors_of("program:\n  " + section + "\n"), message);
  Workspace folder;
  CHECK_HAS(folder.predict("program: {run: ./app}\n").err, "which a model can't predict");
}

TEST_CASE("a program that fails, crashes, hangs or floods costs one point, and leaves no child behind") {
  Workspace folder("scripted_runner");
  folder.write("app.sh", R"(setsid sh -c 'trap "" TERM; echo $$ >> children; exec sleep 20' &
until [ -s children ]; do :; done
case $1 in
  1) echo the cause >&2; exit 3 ;;
  2) kill -SEGV $$ ;;
  3) sleep 20 ;;
  4) echo took many ms; exit ;;
  5) exit ;;
esac
head -c 30000000 /dev/zero; echo took 1 ms)");
  const Finished done = folder.run_text(R"(sweep: {n: [1, 2, 3, 4, 5, 6]}
program: {run: 'sh app.sh {n}', read: {t: {pattern: 'took (\S+) ms', unit: ms}}}
measure: {samples: 1, warmup: 0, timeout: 0.5s if n == 3 else 20s, trace: false}
)");
  CHECK(done.code == 1);
  CHECK(folder.query("SELECT group_concat(status) FROM test") == "failed,crashed,timeout,failed,failed,ok");
  CHECK_HAS(done.out, "the program 'sh' exited with code 3. Its output ends with:\n    the cause");
  CHECK_HAS(done.out, "found 'many', which isn't a time");
  CHECK_HAS(done.out, "no line of the program's output matches");
  for (const std::string& child : split(folder.read("children"), "\n")) CHECK_FALSE(is_alive(child));
  CHECK_HAS(folder.run_text("program: {run: 'yes'}\n").out, "printed more than the limit of 1 GiB");
  CHECK_HAS(folder.run_text("program: {run: ./missing}\n").out,
            "the program './missing' can't be started: No such file");
}

TEST_CASE("a program dies with the runner, and an interrupted run resumes unless the program has changed") {
  Workspace folder("scripted_runner");
  const std::string script =
      "echo $1 >> runs; if [ $(wc -l < runs) -ge 2 ] && [ ! -e go ]; then echo $$ > id; exec sleep 20; fi";
  folder.write("test.yaml", script_file(folder, script, "measure: {samples: 1, warmup: 0, trace: false}\n"));
  for (const int signal : {SIGTERM, SIGKILL}) {
    folder.write("id", "");
    const Started started = folder.start({"test.yaml", "--resume"});
    wait_until([&] { return !folder.read("id").empty(); });
    kill(started.id, signal);
    CHECK(started.wait().code == 128 + signal);
    wait_until([&] { return !is_alive(folder.read("id")); });
  }
  folder.write("go", "");
  folder.write("app.sh", script + "\n");
  CHECK_HAS(folder.run({"test.yaml", "--resume"}).err, "app.sh has changed");
  folder.write("app.sh", script);
  CHECK(folder.run({"test.yaml", "--resume"}).code == 0);
  CHECK(folder.query("SELECT count(*), count(DISTINCT run_id) FROM results WHERE status = 'ok'") == "2|1");
  CHECK(split(folder.read("runs"), "\n").size() == 4);
}

TEST_CASE("output is read through colours and from the start of a very long line, and can be filtered on") {
  Workspace folder("scripted_runner");
  const std::string script =
      R"(echo t 9 ms; printf 't \033[1;32m%s\033[0m ms ' $1; head -c 3000000 /dev/zero | tr '\0' x)";
  folder.run_text(script_file(folder, script, std::string(R"(  read: {t: 't (\S+) ms'})") + "\n" + once));
  CHECK(folder.query("SELECT group_concat(t) FROM test") == "1.0,2.0");
  CHECK(split(folder.run({"show", "--only", "t < 2", "--format", "csv"}).out, "\r\n").size() == 2);
}

TEST_CASE("a program that signals its process group costs only its point") {
  Workspace folder("scripted_runner");
  folder.write("test.yaml", script_file(folder, "test $1 = 2 || kill 0", once));
  CHECK(folder.run_other({"setsid", "-w", folder.program(), "test.yaml"}).code == 1);
  CHECK(folder.query("SELECT group_concat(status) FROM test") == "crashed,ok");
}

TEST_CASE("a source that no command names stops the run when it is edited, unless the build writes it") {
  Workspace folder("scripted_runner");
  folder.write("tile.h", "0");
  folder.write("made.h", "0");
  folder.write("build.sh", "echo $1 > made.h");
  const std::string text = std::string("  build: sh build.sh {n}\n") + once;
  CHECK(folder.run_text(script_file(folder, "true", text)).code == 0);
  CHECK_HAS(folder.run_text(script_file(folder, "echo edited > tile.h", text)).err,
            "tile.h has changed during the run");
  CHECK_HAS(folder.run({"test.yaml", "--resume"}).err, "tile.h ha");
}

TEST_CASE("a build runs once for each set of words, and runners in one folder take turns") {
  Workspace folder("scripted_runner");
  folder.write("build.sh", "test $1 != 3 && echo $1 >> builds && echo $1 > built");
  folder.write("test.yaml", R"(sweep: {n: [1, 2, 3], trial: [1, 2, 3]}
program: {build: 'sh build.sh {n}', run: "sh -c 'sleep 0.02; cat built'", read: {seen: '(\d+)'}}
measure: {samples: 2}
)");
  const Started other = folder.start({"test.yaml", "--db", "other.db"});
  const Finished done = folder.run({"test.yaml"});
  std::ignore = other.wait();
  CHECK(split(folder.read("builds"), "\n").size() == 4);
  for (const char* store : {"results.db", "other.db"})
    CHECK(folder.query("SELECT DISTINCT n, status, seen FROM test ORDER BY 1", store) ==
          "1|ok|1.0\n2|ok|2.0\n3|failed|");
  CHECK_HAS(done.out, "the build 'sh' exited with code 1");
  CHECK_FALSE(std::filesystem::exists(folder.path(".runner-build.lock")));
}

TEST_CASE("a build that leaves the executable as it was is warned of") {
  Workspace folder("scripted_runner");
  std::filesystem::copy("/bin/true", folder.path("app"));
  CHECK_HAS(folder.run_text(std::string("sweep: {n: [1, 2]}\nprogram: {build: 'true {n}', run: ./app}\n") + once).err,
            "left ./app as the build before it did");
}

TEST_CASE("a search and shards work on a program, without a GPU") {
  Workspace folder("scripted_runner");
  folder.write("broken", "");
  folder.write("test.yaml", R"(sweep: {n: {from: 1, to: 12, step: 1}}
program: {run: 'echo {100 - (n - 7) ** 2}', read: {rate: '(\d+)'}}
best: {over: n, maximize: rate}
measure: {samples: 2}
)");
  CHECK(folder.run({"test.yaml", "--max-points", "12"}).code == 0);
  CHECK(folder.query("SELECT gpu, params, objective FROM runner_best") == R"(none|{"n":7}|100.0)");
  folder.write("test.yaml", script_file(folder, "", once));
  for (const char* shard : {"1/2", "2/2"}) folder.run({"test.yaml", "--shard", shard, "--batch", "b"});
  CHECK(folder.query("SELECT n FROM test ORDER BY 1") == "1\n2");
  CHECK(folder.run({"trace", "--", "true"}).code == 3);
}

}  // namespace
}  // namespace runner::test
