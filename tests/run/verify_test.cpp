#include <algorithm>
#include <cmath>

#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// Each point copies its `v` into `out`, unless it is 0.
constexpr const char* copying = R"(sweep: {v: [1, 0, 1.000001, 1.1]}
buffers:
  in: {type: f32, count: 300_000, fill: {each: v if i >= 280_000 else 0}}
  out: {type: f32, count: 300_000}
steps: [{set: out, count: 0}, {copy: in, to: out, if: v != 0}]
baseline: {v: 1}
verify: {buffer: out}
)";

TEST_CASE("a wrong point names its first difference and has no time") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(copying);
  CHECK(done.code == 1);
  CHECK(folder.query("SELECT status, median_us IS NULL, samples > 0, speedup IS NULL FROM test") ==
        "ok|0|1|0\nwrong|1|0|1\nok|0|1|0\nwrong|1|0|1");
  CHECK_HAS(
      done.out,
      "out[280000] is 1.1, but 'out' at v=1 has 1; 20000 of 300000 elements differ by more than rtol 1e-05 and atol 0");
  // The baseline's output is made once.
  CHECK(std::ranges::count(folder.read("calls"), 'v') == 5);
}

TEST_CASE("tolerances and conditions and filters apply and a prediction verifies nothing") {
  Workspace folder("scripted_runner");
  CHECK(folder.run_text(replaced(copying, "buffer: out", "buffer: out, atol: 0.2, if: v != 0")).code == 0);
  CHECK(folder.predict(copying).code == 0);
  folder.run_text(
      replaced(replaced(copying, "baseline: {v: 1}\n", ""), "buffer: out", "buffer: out, against: {v: 1.1}"),
      {"--only", "v == 1"});
  CHECK(folder.query("SELECT params, status FROM results WHERE run_id = 3 ORDER BY 1") ==
        "{\"v\":1.1}|ok\n{\"v\":1}|wrong");
}

TEST_CASE("a wrong point gives its largest errors and a tolerance that passes") {
  Workspace folder("scripted_runner");
  const std::string text = R"(buffers:
  got: {type: f64, count: 4, fill: {each: "1e-9 if i == 0 else (0.0123 if i == 3 else 0) + 100 * i"}}
  known: {type: f64, count: 4, fill: {each: "1e-10 if i == 0 else 100 * i"}}
steps: []
verify: {buffer: got, against: {buffer: known}, rtol: 0}
)";
  const std::string said = folder.run_text(text).out;
  CHECK_HAS(said, "largest absolute error is 0.0123, at got[3]");
  CHECK_HAS(said, "largest relative error is 9, at got[0]");
  CHECK_HAS(said, "It would pass with atol: 0.013");
  CHECK(folder.run_text(replaced(text, "rtol: 0", "rtol: 0, atol: 0.013")).code == 0);
}

TEST_CASE("a tolerance that would pass zeros gets one warning") {
  Workspace folder("scripted_runner");
  const std::string text = R"(sweep: {trial: [1, 2]}
buffers: {got: {type: f32, count: 4}, known: {type: f32, count: 4, fill: 1e-4}}
steps: []
verify: {buffer: got, against: {buffer: known}, atol: 1e-2}
)";
  const std::string said = folder.run_text(text).err;
  CHECK_HAS(said,
            "test.yaml:4:55: warning: this tolerance would pass a buffer of zeros, since no expected value is larger "
            "than 0.0001");
  CHECK(said.find("would pass") == said.rfind("would pass"));
  CHECK_LACKS(folder.run_text(replaced(text, "1e-2", "1e-6")).err, "would pass");
}

TEST_CASE("types may differ and integers are exact and NaN never matches") {
  Workspace folder("scripted_runner");
  const auto error_of = [&](const std::string& buffers, const std::string& against) {
    folder.run_text("buffers: " + buffers + "\nsteps: []\nverify: {buffer: a, against: " + against + "}\n");
    return folder.query("SELECT coalesce(error, status) FROM test");
  };
  CHECK(error_of("{a: {type: f16, count: 2, fill: {each: 0.1}}, b: {type: f64, count: 2, fill: 0.1}}", "{buffer: b}") ==
        "ok");
  CHECK(error_of("{a: {type: i64, count: 1, fill: 2**62}, b: {type: u64, count: 1, fill: 2**62 + 1}}", "{buffer: b}") ==
        "a[0] is 4611686018427387904, but 'b' has 4611686018427387905; 1 of 1 element differs");
  folder.write("n.npy", npy<float>("'<f4', 'fortran_order': False, 'shape': (3,)", {1, INFINITY, NAN}));
  CHECK_HAS(error_of("{a: {type: f32, count: 3, fill: {file: n.npy}}}", "{file: n.npy}"),
            "a[2] is nan, but n.npy has nan; 1 of 3");
  CHECK_HAS(error_of("{a: {type: f32, count: 3, fill: 1}}", "{file: n.npy}"), "a[1] is 1, but n.npy has inf");
}

TEST_CASE("floats of 8 and 16 bits are compared by their values") {
  Workspace folder("scripted_runner");
  folder.run_text(R"(sweep: {kind: [f16, bf16, f8e4m3, f8e5m2], final: [-4, -3, 4, 0]}
buffers:
  a: {type: kind, count: 8, fill: {each: (final if final != 0 else nan) if i == 7 else 3 - i}}
  b: {type: kind, count: 8, fill: {each: 3 - i}}
steps: []
verify: {buffer: a, against: {buffer: b}, rtol: 0.25}
metrics: {off: max_error}
)");
  CHECK(folder.query("SELECT count(*), status, off FROM test GROUP BY 2, 3") == "4|ok|0.0\n4|ok|1.0\n8|wrong|");
}

TEST_CASE("before_verify runs only for the comparison") {
  Workspace folder("scripted_runner");
  const std::string text =
      "buffers: {a: {bytes: 4}, b: {bytes: 4, fill: 9}}\nsteps: []\nverify: {buffer: a, against: {buffer: b}}\n";
  CHECK(folder.run_text(text).code == 1);
  CHECK(folder.run_text(text + "before_verify: {copy: b, to: a}\n").code == 0);
  CHECK(folder.query("SELECT count(*) FROM operations") == "0");
}

TEST_CASE("a crash of the point compared with is that point's and leaves the others without a time") {
  Workspace folder("scripted_runner");
  folder.run_text(R"(sweep: {fault: [-3, 0]}
buffers: {a: {bytes: 4}}
steps: {launch: spin, grid: 1, block: 1, args: [fault]}
verify: {buffer: a, against: {fault: -3}}
)");
  CHECK(folder.query("SELECT status, error LIKE '%fault=-3, has the status _crashed_' FROM test") ==
        "crashed|0\nfailed|1");
}

TEST_CASE("equal plans are verified apart if they are compared with different things") {
  Workspace folder("scripted_runner");
  folder.run_text(R"(sweep: {byte: [1, 2]}
buffers: {a: {bytes: 4}}
cases: {follows: {set: a, byte: byte}, fixed: {set: a, byte: 1}}
verify: {buffer: a, against: {case: follows}}
)");
  CHECK(folder.query("SELECT status FROM test WHERE case_name = 'fixed'") == "ok\nwrong");
}

TEST_CASE("a verification that can't be made is refused") {
  CHECK_HAS(errors_of(clean_and("verify: y")), "nothing to compare this with");
  CHECK_HAS(errors_of(clean_and("verify: {buffer: y, against: {n: 1024}}")),
            "'y' has 4096 elements, but 'y' at n=1024, block=64 has 1024");
  CHECK_HAS(errors_of(clean_and("verify: {buffer: y, against: {buffer: y}}")), "with itself");
  CHECK_HAS(errors_of(clean_and("where: block > 64\nverify: {buffer: y, against: {block: 64}}")),
            "which 'where' leaves out");
  CHECK_HAS(errors_of("buffers: {a: {bytes: 4}}\ncases: {p: [], q: {set: a}}\nverify: {buffer: a, against: {case: p}, "
                      "if: case == 'q'}"),
            "whose steps don't use 'a'");
}

TEST_CASE("a worker starts once for each environment and serves every schedule") {
  Workspace folder("scripted_runner");
  const Finished done = folder.run_text(clean_with("{n:", "{wait: [spin, blocking], n:") +
                                        "process: {schedule: wait, env: {SETTING: block}}\n");
  CHECK(done.code == 0);
  Words starts = split(folder.read("workers"), "\n");
  std::ranges::sort(starts);
  CHECK(joined(starts) == "SETTING=, SETTING=256, SETTING=64");
  CHECK(folder.query("SELECT count(overlap) FROM test") == "8");
}

}  // namespace
}  // namespace runner::test
