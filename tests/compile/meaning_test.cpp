// The code that is compiled means what it means in the user's own build.
#include "runner/support/json.hpp"
#include "tests/compile/checking.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

constexpr std::array<const char*, 2> compilers{"compiler: nvcc", "compiler: nvrtc"};

Json first_kernel(Workspace& folder, const std::string& text) {
  const Finished done = check_text(folder, text, {"--format", "json"});
  REQUIRE_MESSAGE(done.code == 0, done.err);
  return Json::parse(done.out)["points"].back()["kernels"][0];
}

size_t occurrences(const std::string& text, const std::string& part) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

TEST_CASE("a kernel has nvcc's code wherever NVRTC would read it differently") {
  Workspace folder;
  for (const std::string body : {"*x = pow(*x, n);", "\n#ifdef __NVCC__\n*x = 1;\n#endif\n",
                                 "\n#ifndef M_PI\n#define M_PI 3\n#endif\n*x = M_PI;"}) {
    CAPTURE(body);
    const std::string source = "__global__ void k(float* x, int n) { " + body + " }";
    CHECK(first_kernel(folder, launching(source, "[x, 2]"))["code_hash"] ==
          first_kernel(folder, launching(source, "[x, 2]", "compiler: nvcc"))["code_hash"]);
  }
  CHECK_HAS(errors_of(launching(
                "#define N 4\n__global__ void k(float* x) {\n#pragma unroll N\nfor (int i = 0; i < 8; ++i) x[i] = 0; }",
                "[x]")),
            "nvcc expands no macro in '#pragma unroll'");
}

TEST_CASE("what nvcc refuses is refused though NVRTC would take it") {
  const std::string source = "__global__ void k(float* x) { *x = atan2(*x, 2); }";
  CHECK_HAS(errors_of(launching(source, "[x]")), "calling a constexpr __host__ function");
  CHECK(plan_of(launching(source, "[x]", compilers[1])).failure.empty());
}

TEST_CASE("a later variant that alone reaches a call of mixed types has nvcc's code too") {
  Workspace folder;
  const std::string source = "__global__ void k(float* x) {\n#if N == 3\n*x = pow(*x, N);\n#else\n*x = N;\n#endif\n}";
  const auto last = [&](const std::string& compiler) {
    return first_kernel(
        folder, "sweep: {n: [1, 2, 3]}\n" + launching(source, "[x]", "defines: {N: n}\n    " + compiler))["code_hash"];
  };
  CHECK(last("") == last(compilers[0]));
  CHECK(last("") != last(compilers[1]));
}

TEST_CASE("NVRTC compiles what it agrees on with nvcc") {
  Workspace folder;
  const std::string text =
      "sweep: {n: [1, 2]}\n" + launching("__global__ void k(float* x) { *x *= N; }", "[x]", "defines: {N: n}");
  CHECK(first_kernel(folder, text)["compiler"].get<std::string>().starts_with("nvrtc"));
}

TEST_CASE("a literal on an axis reaches a macro as it was written and is stored as its value") {
  Workspace folder;
  const Finished done = folder.predict(R"(sweep: {kind: [{v: 2.0f, size: 4}, {v: 0.5f, size: 4}, {v: 3.0, size: 8}]}
kernels: {k: {defines: {V: v, SIZE: size}, source: "static_assert(sizeof(V) == SIZE && V / 16 > 0); __global__ void k() {}"}}
steps: {launch: k, grid: 1, block: 1, estimate: 1us}
)");
  CHECK(done.code == 0);
  CHECK(folder.query("SELECT group_concat(json_extract(params, '$.v'), ' ') FROM results") == "2 0.5 3");
}

TEST_CASE("a constant that C++ can read means what it means there") {
  const std::string source =
      R"(static_assert(1 / GIGA > 0 && 2 * HALF == 6 && REST == -1 && sizeof(THIRD) == 4 && 64 / QUARTER == 16);
static_assert(POWER == 1024 && SIZE == 512 && LARGE == 1LL << 40 && sizeof(WIDE) == 8 && MASK - 256 > 0 && -ON_AXIS > 0);
__global__ void k() {})";
  CHECK(plan_of("sweep: {u: 4u}\n" +
                launching(source, "[]",
                          "defines: {GIGA: 1e9, HALF: 7/2, REST: (-7%3), THIRD: 1.0f/3, QUARTER: 16/4, "
                          "POWER: 2^10, SIZE: 1KiB/2, LARGE: 1 << 40, WIDE: 1ull, MASK: 0xFFu, ON_AXIS: u}"))
            .failure.empty());
}

TEST_CASE("a macro that the file or a header defines again is refused with both places") {
  Workspace folder;
  folder.write("sizes.h", "\n#define TILE 32\n");
  for (const std::string compiler : compilers) {
    const auto said = [&](const std::string& definition) {
      return check_text(folder, launching(definition + "\n__global__ void k(float* x) { *x = TILE; }", "[x]",
                                          "defines: {TILE: 8}\n    options: [-w]\n    " + compiler));
    };
    CHECK_HAS(said("#define TILE 32").err, "test.yaml:3:15: ");
    CHECK_HAS(said("#define TILE 32").err, "test.yaml:7 defines TILE too");
    CHECK_HAS(said("#include \"sizes.h\"").err, "sizes.h:2 defines TILE too");
    CHECK(said("#ifndef TILE\n#define TILE 32\n#endif").code == 0);
  }
}

TEST_CASE("each of the compiler's warnings is shown once and from the cache too") {
  Workspace folder;
  const std::string text = "sweep: {n: [1, 2, 3]}\n" +
                           launching("__global__ void k(float* x) { int idle; *x = N; }", "[x]", "defines: {N: n}");
  for (int run = 0; run < 2; ++run) CHECK(occurrences(check_text(folder, text).err, "\"idle\" was declared") == 1);
}

TEST_CASE("a forced header sees the macros and the user's header wins over the toolkit's") {
  Workspace folder;
  folder.write("forced.h", "constexpr int seen = TILE;\n");
  folder.write("inc/mma.h", "constexpr int mine = 1;\n");
  const Finished done = check_text(
      folder, launching("#include <mma.h>\nstatic_assert(seen == 8 && mine == 1);\n__global__ void k() {}", "[]",
                        "defines: {TILE: 8}\n    include: [inc, .]\n    options: [-include, forced.h]"));
  CHECK_MESSAGE(done.code == 0, done.err);
}

TEST_CASE("a source file with a byte-order mark is the same code and one in UTF-16 is named as such") {
  Workspace folder;
  const std::string source = "__global__ void k(int* x) { *x = 1; }\n";
  const std::string text =
      "kernels: {k: {file: k.cu}}\nbuffers: {x: {bytes: 4}}\nsteps: {launch: k, grid: 1, block: 1, args: [x]}\n";
  folder.write("k.cu", source);
  const Json clean = first_kernel(folder, text);
  folder.write("k.cu", "\xEF\xBB\xBF" + source);
  CHECK(first_kernel(folder, text) == clean);
  std::string wide = "\xFF\xFE";
  for (const char letter : source) wide += {letter, '\0'};
  folder.write("k.cu", wide);
  CHECK_HAS(check_text(folder, text).err, "UTF-16");
}

TEST_CASE("a kernel that shares variables with a function is in that function's module") {
  const Plan plan = plan_of(
      R"(kernels: {k: {source: &both "__constant__ int c; __global__ void k(int* x) { *x = c; } void f() { int one = 1; cudaMemcpyToSymbol(c, &one, 4); }"}}
functions: {f: {source: *both}}
buffers: {x: {bytes: 4}}
setup: {call: f}
steps: {launch: k, grid: 1, block: 1, args: [x]}
)");
  CHECK(plan.modules.size() == 1);
  CHECK(plan.code.size() == 2);
}

TEST_CASE("NVRTC finds what the toolkit's headers include, and no header that nvcc wouldn't") {
  Workspace folder;
  const std::string source = "#include <cooperative_groups.h>\n#include <mma.h>\n__global__ void k(float*) {}";
  CHECK(check_text(folder, launching(source, "[x]", "compiler: nvrtc")).code == 0);
  folder.write("src/k.cu", "#include \"near.h\"\n__global__ void k() {}\n");
  folder.write("src/near.h", "#include \"stray.h\"\n");
  folder.write("stray.h", "\n");
  CHECK_HAS(
      check_text(folder, "kernels: {k: {file: src/k.cu, compiler: nvrtc}}\nsteps: {launch: k, grid: 1, block: 1}\n")
          .err,
      "cannot open source file \"stray.h\"");
}

TEST_CASE("a result that isn't a known status is said to be ignored") {
  const auto calling = [](const std::string& source) {
    return warnings_of("functions: {f: {source: \"" + source + "\"}}\nsteps: {call: f}\n");
  };
  CHECK_HAS(calling("int f() { return -1; }"), "the int that 'f' returns is ignored");
  CHECK(calling("#include <cuda.h>\\nCUresult f() { return CUDA_SUCCESS; }").empty());
}

TEST_CASE("an input that nothing fills gets a note") {
  Workspace folder;
  const std::string text = launching("__global__ void k(float* x, double* d) { *d = *x; }", "[x, d]");
  CHECK_HAS(check_text(folder, text).err, "nothing fills 'x', so the code reads zeros");
  CHECK_LACKS(check_text(folder, replaced(text, "f32, count: 8", "f32, count: 8, fill: 0")).err, "nothing fills");
  CHECK_LACKS(check_text(folder, text + "setup: {set: x, value: 1}\n").err, "nothing fills");
  const std::string table = launching("__global__ void k(float* const* x, double* d) { *d = **x; }", "[x, d]");
  CHECK_HAS(check_text(folder, replaced(table, "f32, count: 8", "ptr, count: 8")).err, "so its addresses are null");
}

}  // namespace
}  // namespace runner::test
