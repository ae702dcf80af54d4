// The table of limits in docs/experiments.md, from both sides wherever that is quick.
#include <functional>

#include <fmt/format.h>

#include "runner/experiment/load.hpp"
#include "runner/support/failure.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// Each "{0}" in the pattern becomes its number.
std::string numbered(int count, const std::string& pattern) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format(fmt::runtime(pattern), i);
  return text;
}

void check_limit(int limit, const std::function<std::string(int)>& file_with) {
  CAPTURE(limit);
  CHECK_NOTHROW(sweep_of(file_with(limit)));
  CHECK_HAS(errors_of(file_with(limit + 1)), fmt::format("limit of {}", limit));
}

TEST_CASE("a file may be as large and as deep as its limits") {
  const Workspace folder;
  folder.write("full.yaml", std::string(1 << 20, '#'));
  folder.write("over.yaml", std::string((1 << 20) + 1, '#'));
  CHECK(read_experiment_file(folder.path("full.yaml")).size() == 1 << 20);
  CHECK_THROWS_AS(read_experiment_file(folder.path("over.yaml")), UsageError);
  check_limit(64, [](int levels) { return "steps: " + numbered(levels - 1, "[") + numbered(levels - 1, "]"); });
  check_limit(200'000, [](int values) {
    const int rest = values - 3 - 199 * 1000;
    return "steps: [&a [" + numbered(999, "[], ") + "], " + numbered(198, "*a, ") + numbered(rest, "[], ") + "]";
  });
}

TEST_CASE("aliases can't multiply a long text without limit") {
  const std::string source = "steps: []\nkernels:\n  k: &k {source: " + std::string(100'000, 'x') + "}\n";
  CHECK_NOTHROW(sweep_of(source + numbered(40, "  k{0}: *k\n")));
  CHECK_HAS(errors_of(source + numbered(41, "  k{0}: *k\n")), "limit of 4 MiB");
}

TEST_CASE("expressions and names may go up to their limits") {
  const auto unused = [](const std::string& expression) { return "steps: []\nlet:\n  a: " + expression; };
  check_limit(1000,
              [&](int tokens) { return unused((tokens % 2 == 0 ? "-1" : "1") + numbered((tokens - 1) / 2, "+1")); });
  check_limit(64, [&](int levels) { return unused(numbered(levels, "(") + "1" + numbered(levels, ")")); });
  check_limit(1000, [](int lets) { return "steps: []\nlet:\n" + numbered(lets, "  a{0}: 1\n"); });
  check_limit(1000, [](int levels) {
    std::string text = "steps: []\nwhere: a0\nlet:\n";
    for (int i = 0; i < levels - 2; ++i) text += fmt::format("  a{}: a{}\n", i, i + 1);
    return text + fmt::format("  a{}: true\n", levels - 2);
  });
  check_limit(500, [](int columns) {
    return "sweep: {n: 1}\nsteps: {mark: m}\nmetrics:\n" + numbered(columns - 2, "  a{0}: 1\n");
  });
}

TEST_CASE("metrics that double their uses of at meet a limit") {
  const auto doubling = [](int times) {
    std::string text = "sweep: {n: 1}\nsteps: []\nmetrics:\n  m0: time\n";
    for (int i = 0; i < times; ++i) text += fmt::format("  m{0}: at(m{1}, n=1) + at(m{1}, n=1)\n", i + 1, i);
    return text;
  };
  CHECK_NOTHROW(sweep_of(doubling(8)));
  CHECK_HAS(errors_of(doubling(14)), "limit of 10000 times");
}

TEST_CASE("a sweep may have as many points and a range as many values as their limits") {
  const auto loads = [](const std::string& axes) {
    Experiment experiment;
    Diagnostics diagnostics;
    load_experiment("test.yaml", "steps: []\nsweep: " + axes, {}, experiment, diagnostics);
    return diagnostics.render();
  };
  CHECK(loads("{a: {from: 1, to: 1e6}, b: {from: 1, to: 10}}").empty());
  CHECK_HAS(loads("{a: {from: 0, to: 1e6}}"), "1000001 values, past the limit of 1000000");
  CHECK_HAS(errors_of("steps: []\nsweep: {a: {from: 1, to: 10001}, b: {from: 1, to: 1000}}"),
            "10001000 points, past the limit of 10000000");
  const std::string axis = "{from: 1, to: 40000}";
  CHECK_HAS(loads("{a: " + axis + ", b: " + axis + ", c: " + axis + ", d: " + axis + "}"), "past the limit of 1e+18");
}

TEST_CASE("a point may go up to the limits of a plan") {
  check_limit(500'000,
              [](int steps) { return fmt::format("steps: {{repeat: {} - 1, do: {{sync: device, if: no}}}}", steps); });
  check_limit(900, [](int calls) {
    return fmt::format(
        "measure: {{clock: gpu}}\nstreams: [s]\nevents: [e]\n"
        "steps: [{{record: e, stream: s}}, {{repeat: {} - 4, do: {{record: e}}}}]",
        calls);
  });
  check_limit(65'536,
              [](int count) { return fmt::format("streams: {{s: {{count: {}}}}}\nsteps: {{sync: 's[0]'}}", count); });
  check_limit(1'000'000, [](int samples) { return fmt::format("steps: []\nmeasure: {{samples: {}}}", samples); });
  CHECK_HAS(errors_of("steps: []\nmeasure: {timeout: 7 * 24 * 3600 + 1}"), "at most a week");
  CHECK_HAS(errors_of("sweep: {n: {from: 0, to: 10000}}\nkernels: {k: {source: '', template: n}}\n"
                      "steps: {launch: k, grid: 1, block: 1}"),
            "more variants of its code than the limit of 10000");
}

TEST_CASE("loops that are too long together are refused before their steps are built") {
  const std::string errors = errors_of(
      "steps: {for: i, in: 1000, do: [{sync: device, poll: i == 200}, {repeat: 1000, do: {sync: device, if: no}}]}");
  CHECK_HAS(errors, "past the limit of 500000 steps (at i=499)");
  CHECK_LACKS(errors, "CUDA can poll");
}

}  // namespace
}  // namespace runner::test
