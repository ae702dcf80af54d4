// Every sample does the same work, and no point is disturbed by another.
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// The scripted GPU reads a negative time as the number of a fault.
std::string with_fault(int fault, const std::string& more = "") {
  return "sweep: {s: [1e-5, -" + std::to_string(fault) +
         "], trial: [1, 2]}\nsteps: {launch: spin, grid: 1, block: 1, args: [s]}\n" + more;
}

TEST_CASE("a point whose time drifts is measured from fresh state and says so") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(with_fault(7));
  CHECK(folder.query("SELECT DISTINCT state, median_us > 100, doubtful FROM results ORDER BY 1") ==
        "fresh|1|0\nkept|0|0");
  CHECK_HAS(done.out, "state_drift (2 points): the steps change their own input");
  CHECK(
      folder.number(
          "SELECT min(value_us) FROM samples JOIN results USING (point_id) WHERE state = 'fresh' AND metric = 'wall'") >
      100);
}

TEST_CASE("state kept and state fresh are taken as they are") {
  for (const std::string state : {"kept", "fresh"}) {
    Workspace folder("scripted_runner");
    const Finished done = folder.run_text(with_fault(7, "measure: {state: " + state + "}\n"), {"--only", "s < 0"});
    CHECK(folder.query("SELECT DISTINCT state, median_us > 100 FROM results") ==
          state + (state == "fresh" ? "|1" : "|0"));
    CHECK_LACKS(done.out, "state_drift");
  }
}

TEST_CASE("a time with two modes is doubtful and comes with its mean") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(with_fault(8, "measure: {samples: 40}\n"), {"--fail-on", "two_modes"});
  CHECK(done.code == 1);
  CHECK(folder.query("SELECT DISTINCT doubtful = (params LIKE '%-8%') FROM results") == "1");
  CHECK_HAS(done.out, "but the mean is");
}

TEST_CASE("a worker that a point has changed or left short of memory measures no other") {
  for (const int fault : {9, 10}) {
    Workspace folder("scripted_runner");
    CHECK(folder.run_text(with_fault(fault)).code == 0);
    CHECK(folder.query("SELECT group_concat(status), count(overlap) FROM test") == "ok,ok,ok,ok|4");
  }
}

TEST_CASE("a worker sees only its own GPU among those that the user sees") {
  Workspace folder("scripted_runner");
  folder.set_variable("GPUS=3");
  CHECK(folder.run_text(clean_file, {"--device", "1"}).code == 0);
  folder.set_variable("CUDA_VISIBLE_DEVICES=1,2");
  CHECK(folder.run_text(clean_file, {"--device", "1"}).code == 0);
  CHECK(folder.query("SELECT group_concat(gpu_uuid) FROM runs") == "GPU-feed1,GPU-feed2");
}

TEST_CASE("--once makes one pass of the chosen points and of no baseline") {
  Workspace folder("scripted_runner");
  const std::string text = clean_and("baseline: {block: 64}\nverify: y\nexpect: speedup > 9\n");
  const Finished done = folder.run_text(text, {"--once", "--only", "block == 256", "--format", "json"});
  CHECK(done.code == 0);
  CHECK(folder.read("calls") == "O11");
  CHECK_HAS(done.out, R"("params":{"block":256,"n":4096},"status":"ok")");
  CHECK_FALSE(std::filesystem::exists(folder.path("results.db")));

  CHECK(folder.run_text(with_fault(3), {"--once"}).code == 1);
  CHECK_HAS(folder.predict(text, {"--once"}).err, "--once is for a run on one real GPU");
  CHECK(folder.run_text(text, {"--once", "--resume"}).code == 2);
}

}  // namespace
}  // namespace runner::test
