#include <csignal>
#include <random>
#include <thread>

#include "runner/support/stopwatch.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// It has equal plans, a baseline, metrics, an expectation, findings and a skipped point.
constexpr const char* rich_file = R"(sweep: {n: [1024, 4096, 9000], block: [48, 256, 2048]}
buffers: {x: {type: f32, count: n}, y: {type: f32, count: n}}
cases:
  once: &once {launch: scale, threads: n, block: block, args: [x, y, n, 0.5]}
  same: *once
  twice: [*once, {sync: device}, *once]
baseline: {case: once}
metrics:
  wall_us: wall * 2e6
  longer: time / at(time, case='once')
expect: {that: overlap == 1 and longer >= 1, if: block < 2048}
)";

// All that the store says of the points, without their ids.
std::string whole_result(const Workspace& folder, const std::string& store = "results.db") {
  return folder.query(R"(SELECT params, status, median_us, speedup, overlap, ideal_us, wall_us, longer, same_as IS NULL,
      (SELECT count(*) FROM samples WHERE point_id = p.point_id),
      (SELECT count(*) FROM operations WHERE point_id = p.point_id),
      (SELECT count(*) FROM kernels WHERE point_id = p.point_id),
      (SELECT group_concat(message) FROM findings WHERE point_id = p.point_id),
      (SELECT group_concat(outcome) FROM expectations WHERE point_id = p.point_id) FROM test_history AS p)",
                      store);
}

// Leaves run 1 unfinished.
Finished stop_midway(Workspace& folder, const Words& arguments, int signal = SIGINT) {
  folder.set_variable("PAUSE=0.05");
  const Started started = folder.start(arguments);
  folder.wait_for_rows("SELECT 1 FROM results WHERE experiment = 'test' AND status = 'ok'");
  kill(started.id, signal);
  folder.set_variable("PAUSE=0");
  return started.wait();
}

// A worker has its runner's working folder.
bool any_process_in(const Workspace& folder) {
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::error_code gone;
    if (std::filesystem::equivalent(process.path() / "cwd", folder.path(""), gone)) return true;
  }
  return false;
}

// Returns whether it left a run unfinished.
bool kill_and_resume(std::chrono::duration<double> after, const std::string& expected) {
  Workspace folder("scripted_runner");
  folder.write("test.yaml", rich_file);
  folder.set_variable("PAUSE=0.002");
  const Started started = folder.start({"test.yaml"});
  std::this_thread::sleep_for(after);
  kill(started.id, SIGKILL);
  std::ignore = started.wait();
  wait_until([&] { return !any_process_in(folder); });
  CHECK(folder.query("PRAGMA integrity_check") == "ok");
  const std::string runs = folder.run({"runs"}).out;
  CHECK_LACKS(runs, "running");
  if (folder.query("PRAGMA user_version") != "0") {
    CHECK(folder
              .query("SELECT params FROM results AS p WHERE samples * 3 != (SELECT count(*) FROM samples"
                     " WHERE point_id = coalesce(p.same_as, p.point_id))")
              .empty());
  }
  folder.set_variable("PAUSE=0");
  CHECK(folder.run({"test.yaml", "--resume"}).code == 0);
  CHECK(folder.query("SELECT status FROM runs") == "complete");
  CHECK(whole_result(folder) == expected);
  return runs.find("interrupted") != std::string::npos;
}

TEST_CASE("killed at a hundred random moments a run is resumed to the same result") {
  Workspace whole("scripted_runner");
  whole.set_variable("PAUSE=0.002");
  const Stopwatch stopwatch;
  REQUIRE(whole.run_text(rich_file).code == 0);
  std::uniform_real_distribution moment(0.0, stopwatch.seconds());
  std::mt19937 random(7);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a failure should come again
  int unfinished = 0;
  for (int i = 0; i < 100; ++i)
    unfinished += static_cast<int>(kill_and_resume(std::chrono::duration<double>(moment(random)), whole_result(whole)));
  CHECK(unfinished > 0);
}

TEST_CASE("an interrupted command says how to go on and resuming keeps its points and its batch") {
  for (const int signal : {SIGINT, SIGTERM}) {
    Workspace folder("scripted_runner");
    folder.write("before.yaml", clean_file);
    folder.write("test.yaml", rich_file);
    folder.write("and after.yaml", clean_file);
    const Words arguments{"before.yaml", "test.yaml", "and after.yaml", "--only", "n < 5000"};
    const Finished stopped = stop_midway(folder, arguments, signal);
    CHECK(stopped.code == 128 + signal);
    CHECK_HAS(stopped.err, "runner before.yaml test.yaml 'and after.yaml' --only 'n < 5000' --resume\n");
    const std::string kept = folder.query("SELECT point_id, params FROM results ORDER BY 1");

    Words again = arguments;
    again.emplace_back("--resume");
    CHECK_HAS(folder.run(again).err, "run 1 is complete already");
    CHECK(folder.query("SELECT point_id, params FROM results ORDER BY 1").starts_with(kept));
    CHECK(folder.query("SELECT count(*), count(DISTINCT batch), max(status) FROM runs") == "3|1|complete");
    folder.run({"test.yaml", "--only", "n < 5000", "--db", "whole.db"});
    CHECK(whole_result(folder) == whole_result(folder, "whole.db"));
    CHECK(folder.query("SELECT count(*) FROM runner_checkpoints") == "0");
  }
}

TEST_CASE("a run isn't resumed with another file or code or GPU or options") {
  Workspace folder("scripted_runner");
  const std::string file =
      "sweep: {trial: {from: 1, to: 50}}\nkernels: {k: {file: k.cu}}\nsteps: {launch: k, grid: 1, block: 32, estimate: "
      "1ms}\n";
  const std::string code = "__global__ void k() {}";
  folder.write("test.yaml", file);
  folder.write("k.cu", code);
  folder.set_variable("GPUS=2");
  stop_midway(folder, {"test.yaml"});
  const auto refusal = [&](Words options) {
    options.insert(options.end(), {"test.yaml", "--resume"});
    const Finished done = folder.run(options);
    CHECK(done.code == 2);
    return done.err;
  };
  CHECK_HAS(refusal({"--device", "1"}), "run 1 can't be resumed: the GPU has changed from GPU-0123abcd to GPU-feed1");
  CHECK_HAS(refusal({"--device", "model:h100"}), "the GPU has changed from a Scripted GPU");
  CHECK_HAS(refusal({"--set", "trial=1"}), "other files or options; to finish it, run: runner test.yaml --resume");
  CHECK_HAS(refusal({"--tag", "code=after"}), "other files or options");
  const Words blocking{"env", "CUDA_LAUNCH_BLOCKING=1", folder.program(), "test.yaml", "--resume"};
  CHECK_HAS(folder.run_other(blocking).err, "the CUDA_ variables have changed");
  folder.write("k.cu", "__global__ void k() { __nanosleep(5); }");
  CHECK_HAS(refusal({}), "the code or the data that it uses has changed");
  folder.write("k.cu", code);
  folder.write("test.yaml", replaced(file, "1ms", "2ms"));
  CHECK_HAS(refusal({}), "test.yaml has changed");
  folder.write("test.yaml", file);
  folder.run({"test.yaml", "--set", "trial=1"});
  CHECK(folder.run({"test.yaml", "--resume"}).code == 0);
  CHECK(folder.query("SELECT run_id, count(*) FROM results GROUP BY 1") == "1|50\n2|1");
  folder.write("test.yaml", replaced(file, "1ms", "2ms"));
  CHECK_HAS(refusal({}), "test.yaml has changed");
}

TEST_CASE("a later command with some of the files doesn't take a run's place") {
  Workspace folder("scripted_runner");
  folder.write("test.yaml", rich_file);
  folder.write("other.yaml", clean_file);
  stop_midway(folder, {"test.yaml", "other.yaml"});
  folder.run({"other.yaml"});
  CHECK(folder.run({"test.yaml", "other.yaml", "--resume"}).code == 0);
  CHECK(folder.query("SELECT experiment, status FROM runs WHERE batch = (SELECT batch FROM runs WHERE run_id = 1) "
                     "ORDER BY run_id") == "test|complete\nother|complete");
}

TEST_CASE("a large run that is interrupted leaves its speed-ups to the resumed one") {
  Workspace folder("scripted_runner");
  folder.write("test.yaml", R"(sweep: {trial: [1, 2], n: {from: 1, to: 2600}}
steps: {launch: empty, grid: 1 + n % 20, block: 32}
baseline: {n: 1}
)");
  CHECK(stop_midway(folder, {"test.yaml"}).out.empty());
  CHECK(folder.query("SELECT count(*) > 0, count(speedup) FROM test") == "1|0");
  CHECK(folder.run({"test.yaml", "--resume"}).code == 0);
  CHECK(folder.query("SELECT count(*), count(speedup), count(overlap) FROM test") == "5200|5200|5200");
}

TEST_CASE("a run that is alive stays running and isn't resumed") {
  Workspace folder("scripted_runner");
  folder.write("test.yaml", "steps: {launch: spin, grid: 1, block: 1, args: [-4]}\n");
  const Started started = folder.start({"test.yaml"});
  wait_until([&] { return folder.read("calls").ends_with('H'); });
  CHECK_HAS(folder.run({"runs"}).out, "running");
  CHECK_HAS(folder.run({"test.yaml", "--resume"}).err, "it is still running");
  kill(started.id, SIGKILL);
  CHECK(started.wait().code == 128 + SIGKILL);
  CHECK_HAS(folder.run({"runs"}).out, "interrupted");
}

TEST_CASE("a failure from before the interruption counts in the exit code") {
  Workspace folder("scripted_runner");
  const std::string file = "sweep: {s: [-5, 1, 2]}\nsteps: {launch: spin, grid: 1, block: 1, args: [s]}\n";
  CHECK(folder.run_text(file).code == 3);
  std::filesystem::remove(folder.path("broken"));
  CHECK(folder.run_text(file, {"--resume"}).code == 1);
  CHECK(folder.query("SELECT status, overlap FROM test") == "crashed|\nok|1.0\nok|1.0");
}

}  // namespace
}  // namespace runner::test
