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
      {"concurrent_kernels", "case == 'in_turn' and count == 8 and grid == 'small'", "small_grid", 4},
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
      {"cpu_vs_gpu", "case == 'gpu' and block == 1024", "small_grid", 1.3},
      {"grid_shapes", "case == 'large' and block == 32", "low_occupancy", 2},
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

// Runs an experiment and explains it. Returns "code:speed-up" for each printed finding, with the speed-up rounded down.
std::string causes_in(Workspace& folder, const std::string& text) {
  const Finished run = folder.run_text(text);
  const Finished explained = folder.run({"explain"});
  MESSAGE(run.err, explained.out, explained.err);
  CHECK(run.code == 0);
  return folder.query(
      "SELECT code || ':' || coalesce(min(CAST(control_speedup * 2 AS INTEGER) / 2.0, 2), '') FROM findings "
      "WHERE NOT minor AND code NOT IN ('noisy', 'two_modes', 'gpu_shared') ORDER BY 1");
}

TEST_CASE("a second buffer is proved to help a pipeline, and the ideal time allows for it") {
  Workspace folder;
  CHECK(causes_in(folder, R"(let: {m: 2^20}
buffers:
  h: {type: f32, count: 32 * m, memory: pinned, fill: {random: [0, 1]}}
  x: {type: f32, count: m}
  y: {type: f32, count: 32 * m}
streams: [up, run]
events: [uploaded, used]
steps:
  for: i
  in: 32
  do:
    - [{wait: used, stream: up, if: i > 0}, {copy: h + i * m, to: x, count: m, stream: up}, {record: uploaded, stream: up}]
    - [{wait: uploaded, stream: run}, {launch: iterate, threads: m, block: 256, args: [x, y + i * m, m, 1500], stream: run}]
    - {record: used, stream: run}
measure: {max_time: 200ms}
)") == "buffer_reuse:1.5");
  CHECK(folder.number("SELECT ideal_us / median_us FROM results") < 0.7);
}

TEST_CASE("rows copied one by one, a sleeping wait and a full launch queue are told apart") {
  Workspace rows;
  CHECK(causes_in(rows, R"(buffers: {h: {bytes: 8MiB, memory: pinned, fill: {random: [0, 256]}}, x: {bytes: 4MiB}}
steps: {for: i, in: 1024, do: {copy: h + i * 8KiB, to: x + i * 4KiB, bytes: 4KiB}}
measure: {max_time: 100ms})") == "small_copies:2");
  Workspace asleep;
  const std::string waits = causes_in(asleep, R"(events: {done: {blocking: true}}
steps: {repeat: 10, do: [{launch: spin, grid: 1, block: 32, args: [20us]}, record: done, sync: done]}
measure: {max_time: 100ms})");
  CHECK_HAS(waits, "sleeping_wait:");
  CHECK_LACKS(waits, "launch_bound");
  Workspace queued;
  CHECK(causes_in(queued, R"(steps:
  - {launch: spin, grid: 132, block: 32, args: [50ms]}
  - {repeat: 5000, do: {launch: empty, grid: 1, block: 32}}
measure: {samples: 6})") == "launch_queue_full:");
}

TEST_CASE("work from another thread is traced, and belongs to the step that it ran in") {
  Workspace folder;
  CHECK(causes_in(folder, R"(functions:
  start:
    source: |
      #include <thread>
      __global__ void pause(int*) { for (int i = 0; i < 1000; ++i) __nanosleep(1000); }
      void start(cudaStream_t s, int* x) { std::thread([=] { pause<<<1, 32, 0, s>>>(x); }).join(); }
buffers: {x: {type: i32, count: 1}}
streams: [a, b]
cases:
  beside: [{launch: spin, grid: 1, block: 32, args: [2ms], stream: a}, {call: start, args: [b, x]}]
  alone: {call: start, args: [b, x]}
expect: concurrency == (2 if case == 'beside' else 1)
measure: {samples: 10})")
            .empty());
  CHECK(folder.query("SELECT DISTINCT stream, step_line FROM operations WHERE name = 'pause' ORDER BY 2") ==
        "b|10\nb|11");
}

TEST_CASE("a graph's nodes are matched with its steps") {
  Workspace folder;
  folder.run_text(R"(buffers: {h: {bytes: 1MB, memory: pinned}, x: {bytes: 1MB}}
streams: [s, t]
events: [fork, join]
steps:
  stream: s
  graph:
    - [record: fork, {wait: fork, stream: t}]
    - {launch: spin, grid: 1, block: 32, args: [3ms]}
    - {launch: spin, grid: 1, block: 32, args: [1ms]}
    - {copy: h, to: x, stream: t}
    - {launch: spin, grid: 1, block: 32, args: [2ms], stream: t}
    - {set: x, stream: t}
    - [{record: join, stream: t}, wait: join]
measure: {samples: 6})");
  CHECK(folder.query("SELECT step_line, stream, name, CAST(round((end_us - start_us) / 1000) AS INTEGER) FROM "
                     "operations ORDER BY 1") == "8|s|spin|3\n9|s|spin|1\n10|t|h -> x|0\n11|t|spin|2\n12|t|x|0");
  CHECK(folder.number("SELECT ideal_us FROM results") == doctest::Approx(3000).epsilon(0.01));
}

TEST_CASE("a function's work has the stream that it really ran in, and its own line in a graph") {
  Workspace folder;
  CHECK(causes_in(folder, R"(functions:
  run:
    source: |
      __global__ void pause() { for (int i = 0; i < 1000; ++i) __nanosleep(1000); }
      void run(cudaStream_t s, bool forgets, int n) { while (n-- > 0) pause<<<1, 32, 0, forgets ? 0 : s>>>(); }
streams: [a, b]
cases:
  forgets: [{launch: spin, grid: 132, block: 32, args: [1ms], stream: a}, {call: run, args: [b, true, 1]}]
  in_graph:
    stream: b
    graph:
      - {call: run, args: [b, false, 2]}
      - {call: run, args: [b, false, 1]}
      - {launch: empty, grid: 1, block: 32}
      - {call: run, args: [b, false, 3]}
measure: {samples: 10})") == "default_stream_barrier:");
  CHECK(folder.query("SELECT step_line, stream, count(*) FROM operations WHERE name != 'spin' GROUP BY 1, 2") ==
        "8|default|1\n12|b|2\n13|b|1\n14|b|1\n15|b|3");
  CHECK(folder.query("SELECT count(ideal_us) FROM results") == "2");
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
