#include <algorithm>

#include "runner/render/results_table.hpp"
#include "runner/support/json.hpp"
#include "runner/support/units.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

TEST_CASE("quantities are scaled to three digits") {
  CHECK(format_time(0.812) == "812 ns");
  CHECK(format_time(4.1) == "4.10 µs");
  CHECK(format_time(9.996) == "10.0 µs");
  CHECK(format_time(999.7) == "1.00 ms");
  CHECK(format_time(1.5e6) == "1.50 s");
  CHECK(format_exact_bytes(200'000'000) == "200 MB");
  CHECK(format_exact_bytes(16 << 20) == "16 MiB");
  CHECK(format_exact_bytes(1001) == "1001 B");
}

TEST_CASE("the table leaves out what never varies and shows equal plans as one row") {
  StoredRun run;
  run.columns = {{"size", Column::Kind::parameter, "bytes"},
                 {"k", Column::Kind::parameter, ""},
                 {"case", Column::Kind::parameter, ""}};
  const auto add = [&](const std::string& params, std::optional<double> median_us, double speedup) -> PointRecord& {
    PointRecord& record = run.points.emplace_back().record;
    record.point_id = std::ssize(run.points);
    record.params = "{\"k\":1," + params + "}";
    record.status = median_us ? "ok" : "skipped";
    record.median_us = median_us;
    if (!median_us) return record;
    record.ci_low_us = *median_us * 0.98;
    record.ci_high_us = *median_us * 1.01;
    record.speedup = speedup;
    return record;
  };
  add(R"("size":1000000,"case":"alone")", 50, 2);
  add(R"("size":1000000,"case":"both")", 2500, 1);
  add(R"("size":2097152,"case":"alone")", 50, 4).same_as = 1;
  add(R"("size":2097152,"case":"both")", std::nullopt, 0);
  CHECK(render(results_table(run, ShownParameters(run), rows_of(run)).table, Format::table) ==
        " size  case      time  interval      speed-up\n"
        "  any  alone  50.0 µs     ±2.0%  2.00x..4.00x\n"
        " 1 MB  both   2.50 ms     ±2.0%         1.00x\n"
        "2 MiB  both   skipped\n");
}

TEST_CASE("a long sweep prints its fastest and slowest rows and show prints all") {
  Workspace folder;
  const std::string out =
      folder
          .predict("sweep: {s: {from: 1, to: 100}}\nsteps: {launch: spin, grid: 1, block: 1, args: [s]}\n",
                   {"--db", "my store.db"})
          .out;
  CHECK_HAS(out, " 10.0 s\n           ...\n 91 ");
  CHECK_LACKS(out, "best");
  CHECK_HAS(out, "For all 100: runner show 1 --db 'my store.db'");
  CHECK(std::ranges::count(folder.run({"show", "--db", "my store.db"}).out, '\n') > 100);
}

TEST_CASE("a shared row is at the top or the bottom by its most extreme point") {
  Workspace folder;
  const std::string out = folder
                              .predict(R"(sweep: {s: {from: 1, to: 100}}
cases:
  swept: {launch: spin, grid: 1, block: 1, args: [s]}
  quick: {launch: spin, grid: 1, block: 1, args: [0.5]}
  slow: {launch: spin, grid: 1, block: 1, args: [200]}
baseline: {case: swept}
)")
                              .out;
  CHECK(out.find("quick") < out.find("swept"));
  CHECK(out.find("slow") > out.rfind("swept", out.find("These are")));
  CHECK_HAS(out, "2.00x..200x");
}

TEST_CASE("a shared row claims only the combinations that it has") {
  Workspace folder;
  const std::string out =
      folder.predict("sweep: {a: [1, 2], b: [1, 2]}\nsteps: {launch: spin, grid: 1, block: 1, args: [a * b]}\n").out;
  CHECK_HAS(out, "1, 2  2, 1  ");
  CHECK_LACKS(out, "any");
  const std::string lockstep = "sweep: {shape: [{a: 1, b: 2}, {a: 2, b: 1}, {a: 2, b: 2}], t: [1, 2]}\n";
  CHECK_HAS(folder.predict(lockstep + "steps: {launch: spin, grid: 1, block: 1, args: [t + 0 * a]}").out,
            "any  any  1  ");
  CHECK_LACKS(folder.predict(lockstep + "steps: {launch: spin, grid: 1, block: 1, args: [t + 9 * a * b]}").out, "any");
}

TEST_CASE("JSON is one line for each experiment with points in the file's order") {
  Workspace folder;
  folder.write("other.yaml", "steps: []\n");
  const std::string out = folder.predict(clean_with("[64, 256]", "[64, 2048]"), {"other.yaml", "--format", "json"}).out;
  CHECK(std::ranges::count(out, '\n') == 2);
  const std::string ran = out.substr(0, out.find('\n') + 1);
  CHECK(folder.run({"show", "1", "--format", "json"}).out == ran);
  for (const std::string& line : {ran, folder.run({"check", "test.yaml", "--format", "json"}).out}) {
    const Json json = Json::parse(line);
    CHECK(json.at("experiment") == "test");
    CHECK(json.at("points").size() == 4);
    CHECK(json.at("points").at(1).at("params").dump() == R"({"block":2048,"n":1024})");
    CHECK(json.at("points").at(0).at("status") == "ok");
    CHECK(json.at("points").at(1).at("status") == "skipped");
    CHECK(json.at("points").at(0).at("findings").dump() == "[]");
  }
  CHECK(Json::parse(ran).at("points").at(0).at("predicted") == true);
}

TEST_CASE("users' text stays text in every format") {
  Workspace folder;
  const std::string tag = "a\"b'); DROP TABLE runs;--";
  const Finished csv = folder.predict(R"(sweep: {w: ["'=1+1'", "'<script>|'", "'a,\"b\"'", "'\e[2J'", -5]})"
                                      "\nsteps: []\n",
                                      {"--format", "csv", "--tag", "t=" + tag});
  CHECK_HAS(csv.out, "test,1,'=1+1,ok,true,");
  CHECK_HAS(csv.out, R"(test,1,"a,""b""",ok)");
  CHECK_HAS(csv.out, "test,1,-5,ok");
  CHECK_HAS(folder.run({"show", "--format", "markdown"}).out, R"(| \<script\>\| |)");
  CHECK_LACKS(folder.run({"show"}).out, "\x1b");
  CHECK(folder.query("SELECT tags ->> 't' FROM runs") == tag);
  CHECK(folder.query("SELECT w FROM test LIMIT 2") == "=1+1\n<script>|");
}

TEST_CASE("a question has no markup in Markdown") {
  Workspace folder;
  const auto shown = [&](const std::string& question) {
    return folder.predict(clean_and("question: '" + question + "'\n"), {"--format", "markdown"}).out;
  };
  CHECK_HAS(shown("Does __restrict__ help block_size?"), R"(Does \_\_restrict\_\_ help block_size?)");
  CHECK_HAS(shown("_a_ *b* `c` ~d~ [e](f) $g$ @h #1"), R"(\_a\_ \*b\* \`c\` \~d\~ \[e\](f) \$g\$ \@h \#1)");
  CHECK(render_line("- a", Format::markdown) == "\\- a  \n");
  CHECK(render_line("1. a", Format::markdown) == "1\\. a  \n");
  CHECK(render_line("===", Format::markdown) == "\\===  \n");
  CHECK(render_line("1.5 ms", Format::markdown) == "1.5 ms  \n");
}

}  // namespace
}  // namespace runner::test
