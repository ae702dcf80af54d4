// Elapsed times in loops, and the figures that only a real GPU can give.
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("each turn of an elapsed in a loop has its own time though the turns share their events") {
  // Each turn waits for the one before it, in the other stream, so a pass takes 1 + 2 + ... + 5 ms.
  const std::string text = R"(streams: {pool: {count: 2, non_blocking: true}}
events: [begun, done]
steps:
  - for: i
    in: 5
    let: {s: "pool[i % 2]"}
    do:
      - {wait: done, stream: s}
      - {record: begun, stream: s}
      - {launch: spin, grid: 1, block: 32, args: [(i + 1) * 1ms], stream: s}
      - {record: done, stream: s}
      - {elapsed: turn, from: begun, to: done}
metrics: {average: mean(turn) / 1ms, p90: "percentile(turn, 90) / 1ms"}
)";
  for (const char* clock : {"wall", "gpu", "turn"}) {
    CAPTURE(clock);
    Workspace folder;
    folder.run_text(text + "measure: {samples: 20, clock: " + clock + "}\n");
    CHECK(folder.query(
              "SELECT samples, round(turn_us / 1e3), round(average), round(p90), round(wall_us / 5e3) FROM test") ==
          "20|3.0|3.0|5.0|3.0");
    CHECK(folder.query("SELECT count(*), sum(round(value_us / 1e3) = sample % 5 + 1) >= 95 FROM samples"
                       " WHERE metric = 'turn'") == "100|1");
  }
}

TEST_CASE("a built-in kernel has its facts and its error in expressions") {
  Workspace folder;
  folder.run_text(R"(buffers:
  x: {type: f32, count: 1000, fill: {each: i}}
  y: {type: f32, count: 1000}
steps: {launch: scale, threads: 1000, block: 256, args: [x, y, 1000, 1 + 1 / 1024]}
verify: {buffer: y, against: {buffer: x}, rtol: 1%}
metrics: {r: registers('scale'), s: spill_bytes(), o: occupancy(), e: max_error * 1024}
)");
  CHECK(folder.query("SELECT r > 0, r = registers, s, o = occupancy, e FROM test JOIN kernels USING (point_id)") ==
        "1|1|0.0|1|999.0");
}

}  // namespace
}  // namespace runner::test
