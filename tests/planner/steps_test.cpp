#include "runner/plan/contents.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

std::string in_file(const std::string& steps) {
  return R"(buffers:
  x: {type: f32, count: 100}
  y: {type: f32, count: 100}
  m: {type: f32, count: 100, memory: Managed}
streams: [s, side]
events: [fork, join]
steps: )" +
         steps + "\n";
}

TEST_CASE("a buffer is used only between its alloc and its free") {
  CHECK(steps_of(plan_of(in_file("{repeat: 2, do: [{alloc: x, stream: s}, free: x]}"))) ==
        "alloc x in s\nfree x\nalloc x in s\nfree x\n");
  CHECK_HAS(errors_of(in_file("[alloc: x, free: x, {copy: x, to: y}]")), "'x' is used after it was freed, on line 7");
  CHECK_HAS(errors_of(in_file("[alloc: x, {repeat: 2, do: {free: x}}]")), "'x' is used after it was freed");
  CHECK_HAS(errors_of(in_file("[set: x, alloc: x, free: x]")), "'x' is used before it is allocated");
  CHECK_HAS(errors_of(in_file("[alloc: x, alloc: x]")), "'x' is allocated already");
  CHECK_HAS(errors_of(in_file("[alloc: x]")), "'x' is never freed");
  CHECK_HAS(errors_of(in_file("[alloc: x, graph: {set: x}, free: x]")), "before it is allocated in this graph");
  CHECK_HAS(errors_of(in_file("[{alloc: m, stream: s}]")), "only device memory");
  CHECK_HAS(errors_of(replaced(in_file("[alloc: x, free: x]"), "100}", "100, fill: 1}")), "can have no 'fill'");
  CHECK_HAS(errors_of(in_file("[alloc: x, free: x]\nmeasure: {clock: gpu}")), "can't be timed with 'clock: gpu'");
  CHECK(plan_of(in_file("[free: x]\nbefore_each: {alloc: x}")).buffers.at(0).transient);
}

TEST_CASE("a copy of rows stays inside both buffers") {
  CHECK(steps_of(plan_of(in_file("{copy: x + 6, to: y, rows: 10, width: 4, from_pitch: 10}"))) ==
        "copy 10 rows of 16 B from x + 6 to y in default\n");
  CHECK_HAS(errors_of(in_file("{copy: x + 7, to: y, rows: 10, width: 4, from_pitch: 10}")), "runs past the end of 'x'");
  CHECK_HAS(errors_of(in_file("{copy: x, to: y, rows: 2**62, width: 4}")), "runs past the end of 'x'");
  CHECK_HAS(errors_of(in_file("{copy: x, to: y, rows: 2, width: 4, to_pitch: 3}")), "can't be less than 'width'");
  CHECK_HAS(errors_of(in_file("{copy: x, to: y, rows: 2}")), "needs 'width'");
  const std::string beside = "{copy: x, to: x + 4, rows: 9, width: 4, from_pitch: 10, to_pitch: 10}";
  CHECK(plan_of(in_file(beside)).steps.size() == 1);
  CHECK_HAS(errors_of(in_file(replaced(beside, "x + 4", "x + 7"))), "overlap");
}

TEST_CASE("a graph in a loop is captured once") {
  const Plan plan = plan_of(in_file("{repeat: 1000, do: {graph: {repeat: 1000, do: {set: x, stream: s}}, stream: s}}"));
  CHECK(plan.steps.size() == 1000);
  CHECK(plan.graphs.size() == 1);
  CHECK(stream_of(plan.graphs[0].operations.at(999).action) == plan.graphs[0].capture_stream);
  CHECK(plan_of(in_file("{for: i, in: 4, do: {graph: {set: x + i % 2}}}")).graphs.size() == 2);
}

TEST_CASE("a graph's streams fork from it and join it") {
  const std::string graph =
      "{graph: [record: fork, {wait: fork, stream: side}, {set: x, stream: side}, {record: join, stream: side}, wait: "
      "join]}";
  CHECK(plan_of(in_file(graph)).graphs.size() == 1);
  CHECK_HAS(errors_of(in_file(replaced(graph, "{wait: fork, stream: side}, ", ""))),
            "'side' isn't part of the graph yet");
  CHECK_HAS(errors_of(in_file(replaced(graph, ", wait: join", ""))), "'side' never joins the graph again");
  CHECK_HAS(errors_of(in_file(replaced(graph, "wait: join", "wait: join, {set: y, stream: side}"))),
            "'side' never joins");
  CHECK_HAS(errors_of(in_file("[record: fork, graph: {wait: fork}]")), "only for what it has recorded");
  CHECK_HAS(errors_of(in_file("[" + graph + ", sync: join]")), "means nothing outside it");
}

TEST_CASE("what a graph can't hold is refused with the reason") {
  CHECK_HAS(errors_of(in_file("{graph: {sync: device}}")), "'sync' can't be in a graph, which runs without the host");
  CHECK_HAS(errors_of(in_file("{graph: {mark: here}}")), "go around it");
  CHECK_HAS(errors_of(in_file("{graph: {graph: []}}")), "inside another");
  CHECK_HAS(errors_of(in_file("{graph: {copy: x, to: y, blocking: true}}")), "a blocking copy");
  CHECK_HAS(errors_of(in_file("{graph: {set: x, stream: default}, stream: s}")),
            "the default stream can't be captured");
}

TEST_CASE("prefetches and clusters are checked") {
  CHECK(steps_of(plan_of(in_file("{prefetch: m + 50, to: host, stream: s}"))) ==
        "prefetch 200 B of m + 50 to the host in s\n");
  CHECK_HAS(errors_of(in_file("{prefetch: x}")), "only managed memory");
  CHECK_HAS(errors_of(in_file("{launch: empty, grid: 6, block: 1, cluster: 4}")),
            "can't be divided into clusters of 4");
}

TEST_CASE("each is worked out for every index") {
  const auto filled = [](const std::string& buffer) {
    return "sweep: {k: 3}\nlet: {two: k - 1}\nbuffers: {b: " + buffer + "}\nsteps: {set: b}\n";
  };
  CHECK(contents_of(plan_of(filled("{type: u8, count: 4, fill: {each: k * i + two}}")).buffers[0]) == "\2\5\10\13");
  CHECK(contents_of(plan_of(filled("{type: f16, count: 2, fill: {each: 1.5 - 4 * i}}")).buffers[0]) ==
        std::string("\0\x3E\0\xC1", 4));
  CHECK_HAS(errors_of(filled("{type: u8, count: 300, fill: {each: i}}")), "at i=296: 296 doesn't fit in u8");
  CHECK_HAS(errors_of(filled("{type: i32, count: 9, fill: {each: i / 2}}")), "at i=1: 0.5 isn't whole");
  const Plan late = plan_of(filled("{type: f32, count: 1e6, fill: {each: 1 / (i - 500_000)}}"));
  CHECK_HAS(message_of([&] { return contents_of(late.buffers[0]); }), "at i=500000");
}

TEST_CASE("a file fills a buffer of its count in any type that holds its values") {
  const Workspace folder;
  const auto filled = [&](const std::string& bytes, const std::string& buffer) {
    folder.write("a.npy", bytes);
    return "buffers: {b: {" + buffer + ", fill: {file: " + folder.path("a.npy").string() + "}}}\nsteps: {set: b}\n";
  };
  const std::string description = "'<f8', 'fortran_order': False, 'shape': (2, 2)";
  const std::string four = npy<double>(description, {1, 2, 3, 4});
  CHECK(contents_of(plan_of(filled(four, "type: i8, count: 4")).buffers[0]) == "\1\2\3\4");
  CHECK(four.ends_with(contents_of(plan_of(filled(four, "bytes: 32")).buffers[0])));
  const auto as_bytes = [&] {
    return contents_of(plan_of(filled(npy<double>(description, {1, 2.5, 3, 4}), "type: i8, count: 4")).buffers[0]);
  };
  CHECK_HAS(message_of(as_bytes), "is 2.5, which isn't whole");
  CHECK_HAS(errors_of(filled(four, "type: f64, count: 5")), "this file has 4 elements, but 'b' has 5");
  CHECK_HAS(errors_of(filled(four.substr(0, four.size() - 1), "bytes: 32")), "cut short");
  CHECK_HAS(errors_of(filled(replaced(four, "False", "True "), "bytes: 32")), "Fortran order");
  CHECK_HAS(errors_of(filled(replaced(four, "<f8", "<c8"), "bytes: 32")), "isn't a plain integer or float");
  CHECK_HAS(errors_of(filled("1,2,3,4\n5,6,7,8\n", "bytes: 32")), "isn't a .npy file");
}

TEST_CASE("the environment takes expressions and plain text") {
  const Plan plan = plan_of(in_file(
      "[]\nsweep: {n: 4}\nprocess: {schedule: Blocking, env: {A: n * 2, B: EAGER, C: /a/b-c, D: '0,1', E: n > 1}}"));
  CHECK((plan.process.environment ==
         std::map<std::string, std::string>{{"A", "8"}, {"B", "EAGER"}, {"C", "/a/b-c"}, {"D", "0,1"}, {"E", "1"}}));
  CHECK(plan.schedule == Schedule::blocking);
  CHECK_HAS(errors_of(in_file("[]\nprocess: {env: {CUDA_VISIBLE_DEVICES: 1}}")), "choose that with --device");
}

}  // namespace
}  // namespace runner::test
