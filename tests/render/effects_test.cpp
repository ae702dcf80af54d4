// Which axes are said to matter, and by how much.
#include <random>

#include "runner/render/effect_output.hpp"
#include "tests/render/stored_runs.hpp"
#include "tests/support/check.hpp"

namespace runner::test {
namespace {

Json effect_of(const StoredRun& run, const std::string& axis) {
  const ShownParameters parameters(run);
  for (const Json& effect : effect_fields(effects_of(run, parameters), parameters)) {
    if (effect.at("axis") == axis) return effect;
  }
  return {};
}

double ratio_of(const StoredRun& run, const std::string& axis) { return effect_of(run, axis).at("ratio"); }

std::string effect_words(const StoredRun& run) {
  const ShownParameters parameters(run);
  return joined(effect_lines(effects_of(run, parameters), parameters, false), "\n");
}

TEST_CASE("an effect is the ratio between an axis's worst and best value with the rest equal") {
  StoredRun run = run_over({"n", "tile", "idle", "fixed"});
  for (const int n : {1, 10}) {
    for (const auto& [tile, cost] : {std::pair{8, 3.0}, {16, 1.0}, {32, 2.0}}) {
      for (const int idle : {0, 1}) add_timed(run, {n, tile, idle, 7}, n * cost * (1 + 0.004 * idle));
    }
  }
  CHECK(ratio_of(run, "tile") == doctest::Approx(3));
  CHECK(effect_of(run, "tile").at("best") == 16);
  CHECK(effect_of(run, "tile").at("worst") == 8);
  CHECK(effect_of(run, "idle").at("matters") == "no");
  CHECK(effect_of(run, "fixed").is_null());
  CHECK(effect_words(run) ==
        "What matters for time, with the rest equal:\n"
        "  n: 10 takes 10.0x as long as 1.\n"
        "  tile: 8 takes 3.00x as long as 16.\n"
        "  idle doesn't matter.");
}

TEST_CASE("a difference within wide intervals is no effect") {
  StoredRun run = run_over({"a"});
  add_timed(run, {1}, 100, 0.2);
  add_timed(run, {2}, 120, 0.2);
  CHECK_HAS(effect_words(run), "a doesn't matter, as far as intervals of ±20% can tell.");
}

TEST_CASE("with too few samples for intervals, only a difference beyond their noise is an effect") {
  const auto matters = [](int64_t samples, double least_share, double slower_us) {
    StoredRun run = run_over({"a"});
    for (const double median_us : {100.0, slower_us}) {
      PointRecord& record = add_timed(run, {median_us}, median_us).record;
      record.ci_low_us = record.ci_high_us = std::nullopt;
      record.samples = samples;
      record.min_us = least_share * median_us;
    }
    return effect_of(run, "a").at("matters");
  };
  CHECK(matters(1, 1, 180) == "unknown");
  CHECK(matters(1, 1, 300) == "yes");
  CHECK(matters(3, 0.95, 111) == "unknown");
  CHECK(matters(3, 0.995, 111) == "yes");
}

TEST_CASE("a value that 'where' allows only in slow settings has no worse effect for it") {
  StoredRun run = run_over({"n", "tile"});
  for (const int n : {1, 1000}) {
    add_timed(run, {n, 8}, 2 * n);
    add_timed(run, {n, 16}, 1.5 * n);
  }
  add_timed(run, {1000, 64}, 1000);
  add_timed(run, {1, 64}, 0).record.status = "failed";
  CHECK(effect_of(run, "tile").at("best") == 64);
  CHECK(ratio_of(run, "tile") == doctest::Approx(2));
}

TEST_CASE("opposite effects don't cancel") {
  StoredRun run = run_over({"n", "tile"});
  for (const int n : {1, 2}) {
    for (const int tile : {1, 2}) add_timed(run, {n, tile}, n == tile ? 10 : 30);
  }
  CHECK(effect_of(run, "tile").at("matters") == "sometimes");
  CHECK(effect_of(run, "tile").at("best").is_null());
  CHECK(ratio_of(run, "tile") == doctest::Approx(3));
  CHECK_HAS(effect_words(run), "tile: matters by up to 3.00x in 2 of 2 settings, but which value is better depends");
  add_timed(run, {3, 1}, 10);
  add_timed(run, {3, 2}, 30);
  CHECK_HAS(effect_words(run), "tile: 2 takes 3.00x as long as 1, but it is the reverse in 1 of 3 settings");
}

TEST_CASE("an axis that matters in one setting of many has an effect there") {
  StoredRun run = run_over({"n", "tile"});
  for (int n = 1; n <= 100; ++n) {
    for (const int tile : {1, 2}) add_timed(run, {n, tile}, n == 7 ? 10 * tile : 10);
  }
  CHECK_HAS(effect_words(run), "tile: 2 takes 2.00x as long as 1, but only in 1 of 100 settings.");
}

TEST_CASE("replicates are pooled, and their scatter is noise and no effect") {
  StoredRun run = run_over({"a", "b", "trial"});
  run.columns[2].role = "replicate";
  for (const int a : {1, 4}) {
    for (const int b : {0, 1}) {
      for (const int trial : {0, 1, 2}) add_timed(run, {a, b, trial}, a * (100 + 10 * trial + 5 * b));
    }
  }
  CHECK(effect_of(run, "trial").is_null());
  CHECK(ratio_of(run, "a") == doctest::Approx(4));
  CHECK(effect_of(run, "b").at("matters") == "no");
}

TEST_CASE("a lockstep axis has one effect, under its own name") {
  StoredRun run = run_over({"m", "k"});
  run.columns[1].axis = 0;
  run.record.source = "sweep: {shape: [{m: 1, k: 1}, {m: 1, k: 2}, {m: 3, k: 2}]}";
  for (const auto& [m, k] : {std::pair{1, 1}, {1, 2}, {3, 2}}) add_timed(run, {m, k}, m * k);
  CHECK(effect_of(run, "shape").at("worst").dump() == R"({"m":3,"k":2})");
  CHECK(effect_words(run).ends_with("equal:\n  shape: (m=3, k=2) takes 6.00x as long as (m=1, k=1)."));
}

TEST_CASE("cases that share one measurement along an axis don't dilute its effect") {
  StoredRun run = run_over({"tile", "case"});
  for (const char* name : {"library", "other_library", "mine"}) {
    const bool shares = std::string(name) != "mine";
    const int64_t first = add_timed(run, {8, name}, 10).record.point_id;
    add_timed(run, {16, name}, shares ? 10 : 20).record.same_as = shares ? std::optional(first) : std::nullopt;
  }
  CHECK(effect_of(run, "tile").at("matters") == "yes");
  CHECK(ratio_of(run, "tile") == doctest::Approx(2));
}

TEST_CASE("a search with few points that differ in one axis alone gives that axis no effect") {
  StoredRun run = run_over({"a", "b", "c"});
  run.problems.push_back({0, "{}", "minimize", "time", 9, 1000, {}});
  for (int i = 1; i <= 4; ++i) {
    for (const int a : {1, 2}) add_timed(run, {a, i, i}, a * i);
  }
  add_timed(run, {1, 9, 1}, 50);
  CHECK(ratio_of(run, "a") == doctest::Approx(2));
  CHECK(effect_of(run, "b").dump() ==
        R"({"axis":"b","ratio":null,"best":null,"worst":null,"matters":"unknown","of":"time","sampled":true})");
  CHECK_HAS(effect_words(run), "Not known for b and c");
}

TEST_CASE("with an objective other than the time, effects are of the objective") {
  StoredRun run = run_over({"n"});
  run.problems.push_back({0, "{}", "maximize", "gb_per_s", 2, 2, {}});
  add_timed(run, {1}, 10).objective = {0, 1, 100, 99, 101};
  add_timed(run, {8}, 20).objective = {0, 2, 400, 399, 401};
  CHECK(effect_words(run) == "What matters for gb_per_s, with the rest equal:\n  n: 8 is 4.00x as good as 1.");
  run.points[0].objective = {0, 1, -1, {}, {}};
  CHECK_HAS(effect_words(run), "n: 8 takes 2.00x as long as 1.");
}

TEST_CASE("noise over a large sweep is no effect") {
  StoredRun run = run_over({"a", "b", "c"});
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp): the test must repeat
  std::normal_distribution<double> noise(1, 0.005);
  for (int i = 0; i < 8000; ++i) add_timed(run, {i % 20, i / 20 % 20, i / 400}, (1 + i % 20) * noise(random), 0.01);
  CHECK(ratio_of(run, "a") == doctest::Approx(20).epsilon(0.01));
  CHECK_HAS(effect_words(run), "b and c don't matter.");
}

}  // namespace
}  // namespace runner::test
