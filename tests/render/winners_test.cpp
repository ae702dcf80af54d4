// How the winners of `best` are put into words and into JSON, and which rows a long table keeps.
#include "runner/render/best.hpp"
#include "runner/render/excerpt.hpp"
#include "tests/render/stored_runs.hpp"
#include "tests/support/check.hpp"

namespace runner::test {
namespace {

// Problem n has the tiles 1 to 30. Tile t takes n * (9 + t) µs, and tile 2 ties with the winner.
StoredRun tuned_run(int problems) {
  StoredRun run = run_over({"n", "tile"});
  for (int n = 1; n <= problems; ++n) {
    ProblemRecord problem{n, Json{{"n", n}}.dump(), "minimize", "time", 30, 40, {}};
    for (int tile = 1; tile <= 30; ++tile) {
      const double seconds = n * (9 + tile) * 1e-6;
      StoredPoint& point = add_timed(run, {n, tile}, seconds * 1e6);
      point.objective = {n, tile, seconds, {}, {}};
      problem.candidates.push_back(
          {tile, tile, point.record.params, point.record.point_id, seconds, seconds, true, tile == 2, 1.5, 0});
    }
    run.problems.push_back(problem);
  }
  return run;
}

std::string winner_words(const StoredRun& run) { return joined(winner_lines(run, ShownParameters(run)), "\n"); }

TEST_CASE("each problem's winner has its objective, its gain, its ties and the points tried") {
  StoredRun run = tuned_run(2);
  run.problems[1].space.reset();
  for (CandidateRecord& candidate : run.problems[1].candidates)
    candidate = {1, {}, candidate.params, 1, {}, {}, false, false, {}, 0};
  CHECK(winner_words(run) ==
        "Best tile, for the lowest time:\n"
        "  n=1: tile=1 wins with 10.0 µs, 1.50x as fast as the baseline; tried 30 of 40 points.\n"
        "    It ties with tile=2.\n"
        "  n=2: no winner, since no point qualifies; tried 30 of too many points to count.");
  const Json best = best_fields(run);
  CHECK(best[0].at("tied").dump() == R"([{"n":1,"tile":2}])");
  CHECK(best[0].at("objective").get<double>() == doctest::Approx(1e-5));
  CHECK(best[1].dump() == R"({"given":{"n":2},"params":null,"objective":null,"tied":[],"tried":30,"space":null,)"
                          R"("gain":null,"confirmed":false})");
}

TEST_CASE("a predicted, doubtful or racing winner is marked") {
  StoredRun run = tuned_run(1);
  run.points[5].record.doubtful = true;
  CHECK_LACKS(winner_words(run), "doubtful");
  run.points[0].record.doubtful = true;
  run.points[0].findings.emplace_back().code = "race";
  run.record.predicted = true;
  for (const char* mark : {"lowest PREDICTED time", "10.0 µs?", "has a RACE", "Its time is doubtful"})
    CHECK_HAS(winner_words(run), mark);
}

TEST_CASE("the winners of many problems stay short") {
  const StoredRun run = tuned_run(100);
  CHECK(winner_lines(run, ShownParameters(run)).size() == 10);
  CHECK_HAS(winner_words(run), "And 92 more problems.");
  CHECK(excerpt_of(run, rows_of(run)).rows.size() == 24);
}

TEST_CASE("a long table has the leading rows of each problem") {
  const StoredRun run = tuned_run(4);
  const Excerpt excerpt = excerpt_of(run, rows_of(run));
  REQUIRE(excerpt.rows.size() == 28);
  for (size_t problem = 0; problem < 4; ++problem) CHECK(excerpt.rows[7 * problem] == Row{30 * problem});
  CHECK(excerpt.caption == "These are the leading rows of each problem");
}

}  // namespace
}  // namespace runner::test
