// The code that runs is the code that the user's own program would have.
#include <fmt/format.h>

#include "runner/support/process.hpp"
#include "tests/gpu/holds.hpp"
#include "tests/gpu/ran.hpp"

namespace runner::test {
namespace {

TEST_CASE("pow of a float and an int is worked out in double with or without a main") {
  for (const char* rest : {"", "int main() {}"}) {
    const Ran ran(replaced(R"(kernels:
  k:
    source: |
      __global__ void k(double* out, float base, int power) { *out = pow(base, power); }
      REST
buffers: {out: {type: f64, count: 1}}
steps: {launch: k, grid: 1, block: 1, args: [out, 4097, 2]}
)",
                           "REST", rest));
    CHECK(ran.read<double>("out")[0] == doctest::Approx(16'785'409).epsilon(1e-12));
  }
}

TEST_CASE("a macro gets its literal as it was written") {
  check_holds(R"(sweep:
  kind: [{v: 4.0f, size: 4, inverse: 0.25}, {v: 8.0, size: 8, inverse: 0.125}, {v: 0.25f, size: 4, inverse: 4}, {v: 5, size: 4, inverse: 0}]
kernels: {k: {defines: {V: v}, source: "__global__ void k(float* out) { out[0] = sizeof(V); out[1] = 1 / V; }"}}
buffers:
  out: {type: f32, count: 2}
  known: {type: f32, count: 2, fill: {each: size if i == 0 else inverse}}
steps: {launch: k, grid: 1, block: 1, args: [out]}
verify: {buffer: out, against: {buffer: known}}
measure: {samples: 3}
)");
}

TEST_CASE("a file's kernels and functions have one copy of its variables") {
  Workspace folder;
  folder.write("p.cu", R"(__constant__ int offset;
__constant__ int from_file;
__device__ int seen;
__global__ void add(int* out) { out[0] = offset + from_file; seen = 11; }
void upload(int value) { cudaMemcpyToSymbol(offset, &value, sizeof value); }
void download(int* out) { cudaMemcpyFromSymbol(out + 1, seen, sizeof(int), 0, cudaMemcpyDeviceToDevice); }
)");
  check_holds(folder, R"(sweep: {value: [3, 4]}
kernels: {add: {file: p.cu, symbols: {from_file: 100}}}
functions: {upload: {file: p.cu}, download: {file: p.cu}}
buffers:
  out: {type: i32, count: 2}
  known: {type: i32, count: 2, fill: {each: value + 100 if i == 0 else 11}}
setup: {call: upload, args: [value]}
steps: {launch: add, grid: 1, block: 1, args: [out]}
before_verify: {call: download, args: [out]}
verify: {buffer: out, against: {buffer: known}}
measure: {clock: gpu, samples: 6}
)");
}

TEST_CASE("the library that is named is the one that is loaded") {
  Workspace folder;
  for (const char* number : {"1", "2"}) {
    const std::string place = std::string("v") + number;
    folder.write(place + "/answer.cpp", std::string("int answer() { return ") + number + "; }\n");
    REQUIRE(folder
                .run_other({"g++", "-shared", "-fPIC", "-Wl,-soname,libanswer.so", place + "/answer.cpp", "-o",
                            place + "/libanswer.so"})
                .code == 0);
  }
  folder.set_variable("LD_LIBRARY_PATH=" + folder.path("v1").string() + ":" + environment_variable("LD_LIBRARY_PATH"));
  check_holds(folder, R"(functions:
  first: {name: ask, libraries: [v1/libanswer.so], source: "int answer(); void ask(int* out) { *out = answer(); }"}
  second: {name: ask, libraries: [v2/libanswer.so], source: "int answer(); void ask(int* out) { *out = answer(); }"}
buffers:
  out: {type: i32, count: 1, memory: pageable}
  known: {type: i32, count: 1, fill: "1 if case == 'one' else 2"}
cases: {one: {call: first, args: [out]}, two: {call: second, args: [out]}}
verify: {buffer: out, against: {buffer: known}}
measure: {samples: 3}
)");
}

TEST_CASE("every u64 reaches a kernel and a fill") {
  const Ran ran(
      R"(kernels: {k: {source: "__global__ void k(unsigned long long* out, unsigned long long v) { *out = v; }"}}
buffers: {out: {type: u64, count: 2, fill: 18446744073709551615}}
steps: {launch: k, grid: 1, block: 1, args: [out, 0xC000000000000001]}
)");
  CHECK((ran.read<uint64_t>("out") == std::vector<uint64_t>{0xC000000000000001, UINT64_MAX}));
}

TEST_CASE("a random fill of a narrow type stays beside the same fill of floats") {
  check_holds(R"(sweep: {type: [bf16, f16]}
buffers:
  narrow: {type: type, count: 100000, fill: {random: [2, 4], seed: 7}}
  wide: {type: f32, count: 100000, fill: {random: [2, 4], seed: 7}}
steps: [{set: narrow, count: 1}, {set: wide, count: 1}]
verify: {buffer: narrow, against: {buffer: wide}, rtol: 0.008}
measure: {samples: 1}
)");
}

TEST_CASE("a large cluster in the source and an older architecture and a child launch all run") {
  const auto result = [](const std::string& source, const std::string& options, int grid) {
    return Ran(fmt::format(
                   "kernels: {{k: {{source: '{}', options: [{}]}}}}\nbuffers: {{out: {{type: i32, count: 1}}}}\n"
                   "steps: {{launch: k, grid: {}, block: 1, args: [out]}}\n",
                   source, options, grid))
        .read<int>("out")[0];
  };
  CHECK(result("__global__ void __cluster_dims__(16) k(int* out) { atomicAdd(out, 1); }", "", 32) == 32);
  CHECK(result("__global__ void k(int* out) { *out = __CUDA_ARCH__; }", "-arch=sm_75", 1) == 750);
  CHECK(result("__global__ void inner(int* out) { atomicAdd(out, 1); } __global__ void k(int* out) { inner<<<3, "
               "2>>>(out); }",
               "-rdc=true", 2) == 12);
}

TEST_CASE("a write just outside a buffer makes the point wrong in every kind of memory") {
  Workspace folder;
  const Finished done = folder.run_text(R"(sweep: {at: [-1, 0, 99, 100, 5000], memory: [device, mapped, managed]}
kernels: {poke: {source: "__global__ void poke(int* y, int at) { y[at] = 0; }"}}
buffers: {y: {type: i32, count: 100, memory: memory}}
steps: {launch: poke, grid: 1, block: 1, args: [y, at]}
measure: {samples: 3}
)");
  CHECK(done.code == 1);
  CHECK(
      folder.query(
          "SELECT at, group_concat(DISTINCT status), count(median_us), count(DISTINCT error) FROM test GROUP BY at") ==
      "-1|wrong|0|1\n0|ok|3|0\n99|ok|3|0\n100|wrong|0|1\n5000|wrong|0|1");
  CHECK_HAS(done.out, "before the start of 'y': y[-1]");
  CHECK_HAS(done.out, "past the end of 'y': y[100]");
}

TEST_CASE("so does an overrun in place that leaves many values as they are") {
  Workspace folder;
  folder.run_text(R"yaml(sweep: {op: [0, 1, 2, 3]}
kernels: {k: {source: "__global__ void k(float* y, int op) { float v = y[100]; y[100] = op == 0 ? fmaxf(v, 0) : op == 1 ? fminf(v, 6) : op == 2 ? v + 1e-8f : v > 0 ? v : 0.1f * v; }"}}
buffers: {y: {type: f32, count: 100}}
steps: {launch: k, grid: 1, block: 1, args: [y, op]}
measure: {samples: 3}
)yaml");
  CHECK(folder.query("SELECT group_concat(status) FROM test") == "wrong,wrong,wrong,wrong");
}

TEST_CASE("--once makes one pass of each chosen point and stores nothing") {
  Workspace folder;
  const Finished done = folder.run_text(R"(sweep: {n: [1, 2, 3]}
kernels: {say: {source: "#include <cstdio>\n__global__ void say(int n) { printf(\"pass of %d\\n\", n); }"}}
steps: {launch: say, grid: 1, block: 1, args: [n]}
baseline: {n: 1}
measure: {clock: gpu}
)",
                                        {"--once", "--only", "n > 1"});
  CHECK(done.code == 0);
  CHECK(done.err.ends_with("running test at n=2\npass of 2\nrunning test at n=3\npass of 3\n"));
  CHECK_FALSE(std::filesystem::exists(folder.path("results.db")));
}

TEST_CASE("compute-sanitizer sees the bounds of each buffer under --once") {
  Workspace folder;
  if (folder.run_other({"sh", "-c", "command -v compute-sanitizer"}).code != 0) {
    MESSAGE("there is no compute-sanitizer");
    return;
  }
  folder.write("test.yaml", R"(sweep: {at: [99, 100]}
kernels: {peek: {source: "__global__ void peek(int* y, int at) { *y = y[at]; }"}}
buffers: {y: {type: i32, count: 100}}
steps: {launch: peek, grid: 1, block: 1, args: [y, at]}
)");
  const auto said = [&](const char* point) {
    return folder.run_other({"compute-sanitizer", folder.program(), "test.yaml", "--once", "--set", point}).out;
  };
  CHECK_HAS(said("at=99"), "ERROR SUMMARY: 0 errors");
  CHECK_HAS(said("at=100"), "Invalid __global__ read of size 4");
}

}  // namespace
}  // namespace runner::test
