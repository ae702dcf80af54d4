// What a run ends with, how its table fits the terminal, and how `runner show` picks and orders rows.
#include <algorithm>

#include "runner/support/json.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

const std::string spins_by_k = R"(sweep: {t: [10us, 40us, 20us], k: [1, 3], w: [red, blue]}
let: {total: t * k, per_sm: k * gpu.sms}
steps:
  - {launch: spin, grid: 1, block: 32 if w == 'red' else 4096, args: [total]}
measure: {clock: gpu}
baseline: {k: 1}
metrics: {double: 2 * time, is_long: time > 50us}
)";

// One parameter's values in the points that `show` prints with these options.
std::string shown_values(Workspace& folder, Words options, const std::string& parameter) {
  options.insert(options.begin(), {"show", "--format", "json"});
  const Finished shown = folder.run(options);
  REQUIRE_MESSAGE(shown.code == 0, shown.err);
  Words values;
  for (const Json line = Json::parse(shown.out); const Json& point : line.at("points"))
    values.push_back(point.at("params").at(parameter).dump());
  return joined(values, " ");
}

TEST_CASE("a run ends with the comment above each expectation, held or not") {
  Workspace folder("scripted_runner");
  const Finished ran = folder.run_text(R"(sweep: {t: [10us, 40us]}
steps: {launch: spin, grid: 1, block: 32, args: [t]}
expect:
  # It takes at least
  # as long as it spins.
  - if: t > 0
    that: time > t
  # - that: time > 1
  # It is quick, and never overlaps.
  - time < 1
  - overlap > 5

  - time > 0
  # It is *instant*.
  - {that: time < 1us, if: t < 20us}
)");
  CHECK(ran.code == 1);
  CHECK_HAS(ran.out,
            "\nExpectations:\n"
            "held at 2 points: It takes at least as long as it spins.\n"
            "held at 2 points, but see below: It is quick, and never overlaps.\n"
            "  FAILED at 2 points: overlap > 5\n"
            "    t=10 µs: overlap = 1\n"
            "    t=40 µs: overlap = 1\n"
            "held at 2 points: time > 0\n"
            "FAILED at 1 point: It is *instant*.\n"
            "  expected time < 1us, if t < 20us\n"
            "  t=10 µs: time = ");
  CHECK(ran.out.ends_with(" as long as 10 µs.\n"));
  CHECK(folder.run({"show"}).out == ran.out);
  CHECK_HAS(folder.run({"show", "--format", "markdown"}).out, R"(FAILED at 1 point: It is \*instant\*.)");
}

TEST_CASE("hints come before the answer") {
  Workspace folder("scripted_runner");
  folder.write("test.yaml", "sweep: {t: [10us, 40us]}\nsteps: {launch: spin, grid: 1, block: 32, args: [t]}\n");
  const std::string both = folder.run_other({"sh", "-c", "\"$0\" test.yaml 2>&1", folder.program()}).out;
  CHECK(both.find("interval") < both.find("hint:"));
  CHECK(both.find("hint:") < both.find("What matters"));
  CHECK_HAS(both, "What matters");
}

TEST_CASE("columns that say nothing are left out of the table, but not of the CSV") {
  Workspace folder;
  const std::string out = folder
                              .predict(
                                  "sweep: {t: [10us, 40us]}\nmetrics: {seven: 7}\n"
                                  "steps: {launch: spin, grid: 1, block: 32, args: [t]}\n")
                              .out;
  CHECK_HAS(out, "t  predicted\n");
  CHECK_HAS(out, "In every row: seven 7\n");
  CHECK_LACKS(out, "overlap");
  CHECK_HAS(folder.run({"show", "--format", "csv"}).out, "overlap,concurrency,ideal_us");
}

TEST_CASE("the output fits the terminal, and says which columns it left out") {
  Workspace folder;
  folder.set_variable("COLUMNS=80");
  const std::string out = folder.run({source_path("experiments/overlap_sweep.yaml"), "--device", "model:h100"}).out;
  const Words lines = split(out, "\n");
  CHECK(character_count(std::ranges::max(lines, {}, character_count)) <= 80);
  CHECK_HAS(out, "No room for ");
  CHECK_HAS(joined({lines.end() - 24, lines.end()}, "\n"), "With pinned memory, kernel and copy");
  CHECK_HAS(folder.run({"show", "--format", "markdown"}).out, "kernel_done |");
  Workspace narrow;
  narrow.set_variable("COLUMNS=1");
  CHECK_HAS(narrow.predict(spins_by_k).out, "t  k  w     predicted\n");
}

TEST_CASE("show picks and orders rows by parameters, lets, metrics and results") {
  Workspace folder("scripted_runner");
  folder.run_text(spins_by_k);
  CHECK(shown_values(folder, {"--only", "time < 25us", "--sort", "-time"}, "t") == "2e-05 1e-05");
  CHECK(shown_values(folder, {"--only", "is_long", "--sort", "double"}, "t") == "2e-05 4e-05");
  CHECK(shown_values(folder, {"--only", "total > 100us", "--sort", "w"}, "w") == R"("blue" "red")");
  CHECK(shown_values(folder, {"--only", "status != 'ok'", "--only", "t == 10us"}, "w") == R"("blue" "blue")");
  CHECK(shown_values(folder, {"--only", "t == 10us", "--sort", "speedup", "--sort", "-k"}, "k") == "3 1 3 1");
  CHECK(split(folder.run({"show", "--only", "k == 3", "--format", "csv"}).out, "\n").size() == 7);

  const std::string whole = folder.run({"show"}).out;
  CHECK(folder.run({"show", "--only", "k > 9", "--format", "csv"}).out ==
        split(folder.run({"show", "--format", "csv"}).out, "\n").at(0) + "\n");
  const std::string none = folder.run({"show", "--only", "k > 9"}).out;
  CHECK_HAS(none, "--only keeps 0 of 12 points.");
  CHECK(none.ends_with(whole.substr(whole.find("What matters"))));
}

TEST_CASE("show's expressions have the errors of any other") {
  Workspace folder;
  folder.predict(spins_by_k);
  const auto error = [&](const std::string& option, const std::string& text) {
    const Finished shown = folder.run({"show", option, text});
    CHECK(shown.code == 2);
    CHECK(shown.out.empty());
    return shown.err;
  };
  CHECK_HAS(error("--sort", "k * speedpu"), "did you mean 'speedup'?");
  CHECK_HAS(error("--sort", "k * speedpu"), "|     ^~~~~~~\n");
  CHECK_HAS(error("--only", "status == ok"), "put a word in quotes");
  CHECK_HAS(error("--only", "k"), "(at t=10 µs, k=1, w=red)");
  CHECK_HAS(error("--only", "per_sm > 1"), "'per_sm' depends on the GPU's properties");
  CHECK_HAS(error("--sort", "gb_per_s"), "this run has no column for 'gb_per_s'");
  CHECK_HAS(error("--sort", "at(time, k=1)"), "this run has no column for 'at(time, k=1)'");
  CHECK_HAS(folder.run({"show", "--only", "w == 'rde'"}).err, "did you mean 'red'?");
}

TEST_CASE("show picks rows of a run whose files are gone") {
  Workspace folder;
  folder.write("k.cu", "__global__ void k() {}");
  folder.predict(R"(sweep: {block: [8x8, 16x4], t: [1us, 9us]}
let: {twice: 2 * t}
kernels: {k: {file: k.cu}}
steps: [{launch: k, grid: 1, block: block, estimate: t}, {sync: device}, {mark: done}]
)");
  std::filesystem::remove(folder.path("k.cu"));
  std::filesystem::remove(folder.path("test.yaml"));
  CHECK(shown_values(folder, {"--only", "block == 16x4 and twice > 0", "--sort", "-done"}, "t") == "9e-06 1e-06");
}

TEST_CASE("a run from before the store kept axes gets the same effects") {
  Workspace folder;
  const std::string out = folder
                              .predict(
                                  "sweep: {shape: [{a: 1, b: 1}, {a: 2, b: 3}], trial: [1, 2]}\n"
                                  "steps: {launch: spin, grid: 1, block: 32, args: [a * b]}\n")
                              .out;
  CHECK(out.ends_with("equal:\n  shape: (a=2, b=3) takes 6.00x as long as (a=1, b=1).\n"));
  CHECK(folder.query("UPDATE runner_columns SET axis = NULL, role = NULL RETURNING 1").starts_with("1"));
  CHECK(folder.run({"show"}).out == out);
}

}  // namespace
}  // namespace runner::test
