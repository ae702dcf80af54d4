// --set with the name of a `let`.
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

constexpr const char* with_lets = R"(sweep: {n: [1MB, 2MB]}
let: {size: n, kind: pinned, samples: 10}
buffers: {source: {bytes: size, fill: 7}, target: {bytes: size, memory: kind}}
streams: [compute, transfer]
cases:
  both:
    - {copy: source, to: target, stream: transfer}
    - {launch: spin, grid: 132, block: 32, args: [2ms], stream: compute}
measure: {samples: samples}
)";

TEST_CASE("a replaced let takes a constant or a word or an expression and shows in the points") {
  const Sweep sweep = sweep_of(with_lets, {{"size=n / 2", "kind=pageable", "n=2MB"}, {}});
  CHECK(points_of(sweep) == "n=2000000, size=n / 2, kind=pageable, case=both\n");
  CHECK(sweep.experiment->filtered);
  CHECK(sweep.plan(0).buffers[1].bytes == 1'000'000);
  CHECK(sweep.plan(0).buffers[1].memory == Memory::pageable);
  // `n` is still no replicate axis, though nothing uses it now.
  CHECK(sweep_of(with_lets, {{"size=8"}, {}}).distinct_plans == 1);
}

TEST_CASE("mistakes in replacing a let are named") {
  const auto errors = [](const Words& sets) { return errors_of(with_lets, {sets, {}}); };
  CHECK_HAS(errors({"size=1,2"}), "'size' is a 'let', so it takes one value");
  CHECK_HAS(errors({"size=1", "size=2"}), "'size' is a 'let', so it takes one value");
  CHECK_HAS(errors({"sise=1"}), "no such axis or 'let' in test.yaml: 'sise'; did you mean 'size'?");
  CHECK_HAS(errors({"size=size * 2"}), "a cycle: size needs size");
  CHECK_HAS(errors({"size=1 / 0"}), "divided by zero");
  CHECK_HAS(errors({"size="}), "--set size=");
  CHECK_HAS(errors({"kind=pined"}), "did you mean 'pinned'?");
  CHECK_HAS(errors_of(clean_and("let: {N: 1}\n"), {{"N=2"}, {}}), "to SQL it is the same as");
}

TEST_CASE("a run with a replaced let stays apart in the store and can be explained") {
  Workspace folder("scripted_runner");
  folder.run_text(with_lets);
  const Finished done =
      folder.run_text(with_lets, {"--set", "size=20MB", "--set", "kind=pageable", "--set", "samples=7"});
  CHECK_HAS(done.out, "Throughout: size=20 MB, kind=pageable, samples=7");
  CHECK(folder.query("SELECT DISTINCT run_id FROM test") == "1");
  CHECK(folder.query("SELECT DISTINCT run_id, size, kind, let_samples, samples FROM test_history") ==
        "1||||10\n2|20000000|pageable|7|7");
  CHECK(folder.query("SELECT count(DISTINCT params) FROM results") == "4");
  CHECK_HAS(folder.run({"explain"}).out, "Try 'memory: pinned' for 'target'. Measured with that change: ");
}

}  // namespace
}  // namespace runner::test
