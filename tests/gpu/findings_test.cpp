#include "tests/gpu/ran.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// Each classic mistake, with its finding and, after `explain`, the least that its remedy gains.
TEST_CASE("the shipped mistakes get their findings and their remedies help") {
  struct Mistake {
    std::string experiment, only, code;
    double least_speedup;
  };
  const std::vector<Mistake> mistakes{
      {"concurrent_kernels", "case == 'default_event'", "default_stream_barrier", 4},
      {"concurrent_kernels", "case == 'stream_by_stream' and depth == 2 and connections == 8", "queue_sharing", 1.5},
      {"concurrent_kernels", "case == 'stream_by_stream' and grid == 'whole_gpu'", "device_full", 0},
      {"overlap_sweep", "case == 'stream_sync' and memory == 'pageable' and size == 50MB and hops == 2000",
       "pageable_copy", 1.5},
      {"grid_shapes", "case == 'block_in_grid'", "excess_threads", 2},
      {"grid_shapes", "case == 'sync_each'", "sync_in_loop", 1.3},
      {"grid_shapes", "cohorts == 1500", "launch_bound", 1.3},
      {"chunked_pipeline", "case == 'default_kernel' and memory == 'pinned' and chunks == 8", "default_stream_barrier",
       1.05},
      {"chunked_pipeline", "case == 'blocking_chunks' and memory == 'pinned' and chunks == 8", "sync_in_loop", 1.1},
      {"cpu_vs_gpu", "case == 'gpu' and block == 1 and rounds == 1000", "partial_warp", 5},
      {"cpu_vs_gpu", "case == 'cpu_folded' and block == 128 and rounds in [1, 1000]", "no_work", 0},
  };
  for (const Mistake& mistake : mistakes) {
    Workspace folder;
    folder.run({source_path("experiments/" + mistake.experiment + ".yaml"), "--only", mistake.only});
    const Finished done = folder.run({"explain", "--only", mistake.only});
    INFO(done.out, done.err);
    const std::string speedup = folder.query("SELECT coalesce(max(control_speedup), 0) FROM findings WHERE code = '" +
                                             mistake.code + "' GROUP BY code");
    MESSAGE(mistake.code, " in ", mistake.experiment, ": ", speedup);
    CHECK((!speedup.empty() && std::stod(speedup) >= mistake.least_speedup));
  }
}

TEST_CASE("a remedy that alters the results isn't timed") {
  Workspace folder;
  folder.run_text(R"(kernels: {k: {source: "__global__ void k(int* x) { x[0] = blockDim.x; }"}}
buffers: {x: {type: i32, count: 1}}
steps: {launch: k, threads: 999, block: 1, args: [x]}
)");
  CHECK_HAS(folder.run({"explain"}).out,
            "That change alters the results, so it wasn't timed: x[0] is 32, but the original has 1");
  CHECK(folder.query("SELECT count(control_speedup) FROM findings") == "0");
}

TEST_CASE("a point has the GPU's state and sees this process on it") {
  const Ran holds_the_gpu("steps: []");
  Workspace folder;
  folder.run_text(
      clean_and(
          "measure: {precision: 1e-9, min_samples: 1e6, max_time: 400ms}\nverify: {buffer: y, against: {block: 64}}"),
      {"--only", "n == 1024"});
  CHECK(folder.query("SELECT count(*), min(sm_clock_mhz) > 100, min(temperature_c) > 0, min(energy_j) > 1, "
                     "max(energy_j) < 500 FROM telemetry") == "2|1|1|1|1");
  CHECK(folder.query("SELECT DISTINCT code FROM findings WHERE code != 'noisy' ORDER BY 1") ==
        "gpu_shared\nuntouched_output");
}

}  // namespace
}  // namespace runner::test
