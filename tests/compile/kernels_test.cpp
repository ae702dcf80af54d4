#include <set>

#include "runner/compile/scan.hpp"
#include "runner/compile/tools.hpp"
#include "runner/support/json.hpp"
#include "tests/compile/checking.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

constexpr const char* program = R"(#include <cstdio>
#include <vector>
// __global__ void commented_out() {}
namespace app {
template <class T, int Block> static __global__ void __launch_bounds__(Block) reduce(const T* in, T* out, size_t n) {
  __shared__ T part[Block];
  part[threadIdx.x] = threadIdx.x < n ? in[threadIdx.x] : T(0);
  __syncthreads();
  *out = part[Block - 1 - threadIdx.x];
}
}
static __global__ void unused(int) {}
__global__ void twice(float* x) { *x *= 2; }
__global__ void twice(int* x) { *x *= 2; }
int main() { std::vector<float> v(3); app::reduce<float, 32><<<1, 32>>>(v.data(), v.data(), 3); std::puts("main ran"); }
)";

constexpr const char* reduction = R"(sweep: {block: [64, 128], n: [1000, 2000]}
kernels:
  reduce: {file: program.cu, name: app::reduce, template: [float, block]}
buffers: {x: {type: f32, count: n}, sum: {type: f32, count: 1}}
steps: {launch: reduce, grid: 1, block: block, args: [x, sum, n]}
)";

TEST_CASE("a whole program's static template is compiled once for each variant and stored with its source") {
  Workspace folder;
  folder.write("my kernels/é $(touch gone) 'x'/program.cu", program);
  const Finished done = folder.predict(replaced(
      replaced(reduction, "program.cu", "\"my kernels/é $(touch gone) 'x'/program.cu\""), "n]}", "n], bytes: 4 * n}"));
  CHECK(done.code == 0);
  CHECK_HAS(done.err, "compiling 2 variants");
  CHECK_LACKS(done.out + done.err, "main ran");
  CHECK_FALSE(std::filesystem::exists(folder.path("gone")));
  CHECK(folder.query("SELECT DISTINCT name, source_name, k.block, shared_bytes, spill_bytes, registers > 0, occupancy, "
                     "compiler LIKE 'nvcc 1%'"
                     " FROM kernels AS k ORDER BY shared_bytes") ==
        "reduce|app::reduce<float, 64>|64|256|0|1|1.0|1\nreduce|app::reduce<float, 128>|128|512|0|1|1.0|1");
  CHECK(folder.query("SELECT count(DISTINCT code_hash) FROM kernels") == "2");
  CHECK(folder.query("SELECT text FROM sources WHERE path LIKE '%/program.cu'") == program);
}

TEST_CASE("a name that is wrong lists the file's kernels") {
  Workspace folder;
  folder.write("program.cu", program);
  const auto errors = [&](const std::string& name) {
    const Finished done = check_text(folder, replaced(reduction, "app::reduce, template: [float, block]", name));
    CHECK(done.code == 2);
    return done.err;
  };
  CHECK_HAS(errors("reduce"),
            "test.yaml:3:3: no kernel named 'reduce' in program.cu, which has app::reduce<...>, unused, twice; did you "
            "mean 'app::reduce'?");
  CHECK_HAS(errors("app::reduce"), "'app::reduce' is a template; give its arguments under 'template'");
  CHECK_HAS(errors("twice"), "\"twice(int*)\"");
  CHECK_HAS(errors("twice(int*)"), "twice(int*)(i32*) takes 1 argument, not 3");
}

TEST_CASE("arguments are checked against the real signature") {
  const std::string source =
      "typedef float real;\nextern \"C\" __global__ void k(const real* __restrict__ in, unsigned char c, bool b) {}";
  CHECK(steps_of(plan_of(launching(source, "[x + 1, 255, true]"))) == "launch k<<<1, 1>>>(x + 1, 255, 1) in default\n");
  CHECK_HAS(errors_of(launching(source, "[x, 1]")),
            "k(const f32*, u8, bool) takes 3 arguments, not 2: argument 3 is missing");
  CHECK_HAS(errors_of(launching(source, "[d, 1, true]")),
            "argument 1 of k(const f32*, u8, bool) must hold f32, but 'd' holds f64");
  CHECK_HAS(errors_of(launching(source, "[1, 1, true]")), "must be a buffer");
  CHECK_HAS(errors_of(launching(source, "[x, 256, true]")), "is 256, which doesn't fit in u8");
  CHECK_HAS(errors_of(launching(source, "[x, 1, 2]")), "must be true or false");
  CHECK_HAS(errors_of(launching("__global__ void k(float4* v) {}", "[x + 1]")), "is misaligned");
}

TEST_CASE("a struct is laid out as C would and checked field by field") {
  const std::string source =
      "struct Empty {};\nstruct S { char c; double d; float* p; short s[2]; };\n__global__ void k(S, Empty, dim3) {}";
  const auto with = [&](const std::string& fields) {
    return launching(source, "[" + fields + ", [], {u32: [1, 2, 3]}]");
  };
  const Plan plan = plan_of(with("[{i8: 1}, {f64: 2}, {ptr: x + 2}, {i16: [3, 4]}]"));
  const auto& packed = std::get<Packed>(std::get<Launch>(plan.steps[0].action).kernel.arguments[0]);
  CHECK(packed.bytes == std::string("\1\0\0\0\0\0\0\0"
                                    "\0\0\0\0\0\0\0\x40"
                                    "\0\0\0\0\0\0\0\0"
                                    "\3\0\4\0\0\0\0\0",
                                    32));
  CHECK(packed.pointers.at(0).first == 16);
  CHECK_HAS(errors_of(with("[{i8: 1}, {i64: 2}, {ptr: x}, {i16: [3, 4]}]")), "has f64 as field 2, not i64");
  CHECK_HAS(errors_of(with("[{i8: 1}, {f64: 2}]")), "has 5 fields, not 2");
  CHECK_HAS(errors_of(with("[1, 2]")), "whose fields each need a type");
}

TEST_CASE("a vector in a struct has its own alignment and odd structs still load") {
  const std::string source = R"(struct S { int n = 0; float2 v; float* p; };
struct Made { int x; __device__ Made(int a) : x(a) {} }; struct None {}; struct Base { char c; };
struct Odd : Base { dim3 d; Made m; None none; const int& r; }; struct Bits { unsigned a : 3, b : 5; }; struct Hollow { None none; };
__global__ void k(S) {}
__global__ void odd(Odd, Bits, Made, Hollow) {})";
  for (const char* fields : {"[[{i32: 1}, {f32: 2}, {f32: 2}, x]]", "[[{i32: 1}, {f32: [2, 2]}, x]]"}) {
    const Plan plan = plan_of(launching(source, fields));
    const auto& packed = std::get<Packed>(std::get<Launch>(plan.steps[0].action).kernel.arguments[0]);
    CHECK(packed.bytes.substr(0, 16) == std::string("\1\0\0\0"
                                                    "\0\0\0\0"
                                                    "\0\0\0\x40"
                                                    "\0\0\0\x40",
                                                    16));
  }
  CHECK_HAS(errors_of(launching(source, "[[{f32: 1}, {f32: [2, 2]}, x]]")), "has i32 as field 1");
  CHECK_HAS(errors_of(launching(source, "[]", "name: odd")), "takes 4 arguments");
}

TEST_CASE("a kernel may be named like a library function and a macro like our own names") {
  for (const std::string name : {"copy", "norm"}) {
    const std::string source =
        "#include <algorithm>\nusing namespace std;\n__global__ void " + name + "(float* x) { *x = P; }";
    CHECK(plan_of(launching(source, "[x]", "name: " + name + "\n    options: -DP=4")).code.size() == 1);
  }
  CHECK(plan_of(launching("static __global__ void k() {}", "[]"))
            .modules.at(0)
            .compiler.starts_with(find_toolchain(90).nvrtc.empty() ? "nvcc" : "nvrtc"));
}

TEST_CASE("a kernel's hash covers its cluster and what it calls") {
  const auto hashes = [](const std::string& source, const std::string& options) {
    const Sweep sweep = sweep_of(
        "sweep: {c: [2, 4]}\n" +
        replaced(launching(source, "[x]", "defines: {C: c}\n    options: [" + options + "]"), "grid: 1", "grid: 4"));
    return std::set{sweep.plan(0).code.at(0).routine.facts.hash, sweep.plan(1).code.at(0).routine.facts.hash}.size();
  };
  CHECK(hashes("__global__ void __cluster_dims__(C, 1, 1) k(float*) {}", "") == 2);
  CHECK(hashes("__device__ float g(float v) { return v * C; }\n__global__ void k(float* x) { *x = g(*x); }", "-G") ==
        2);
}

TEST_CASE("a variant that doesn't compile or fit fails its own points and one that never does is the file's error") {
  Workspace folder;
  folder.write(
      "k.cu",
      "template <class T, int N> __global__ void k(T* x) { static_assert(N != 2, \"two is too few\"); *x = N; }");
  const std::string text = R"(sweep: {type: [f32, f64], n: [2, 3]}
kernels: {k: {file: k.cu, template: [type, n]}}
buffers: {x: {type: f32, count: 1}}
steps: {launch: k, grid: 1, block: 1, args: [x], estimate: 1us}
)";
  const Finished done = folder.predict(text);
  CHECK(done.code == 1);
  CHECK(folder.query("SELECT status, error LIKE '%two is too few%', error LIKE '%must hold f64%' FROM test") ==
        "failed|1|0\nok||\nfailed|1|0\nfailed|0|1");
  CHECK(check_text(folder, text).code == 1);
  const Finished never = check_text(folder, text, {"--set", "n=2"});
  CHECK(never.code == 2);
  CHECK_HAS(never.err, "k.cu(1): error");
}

TEST_CASE("a macro that the code doesn't use is found out") {
  Workspace folder;
  const auto findings = [&](const std::string& value) {
    const std::string text =
        "sweep: {tile: [8, 16]}\n" +
        launching("__global__ void k(float* x) { *x = " + value + "; }", "[x]", "defines: {TILE: tile}");
    return Json::parse(check_text(folder, text, {"--format", "json"}).out)["points"][1]["findings"].dump();
  };
  CHECK_HAS(findings("32"), "compiles to the same bytes for every value of 'tile'");
  CHECK(findings("TILE") == "[]");
}

TEST_CASE("macros and template arguments are expressions or plain text") {
  const std::string source = R"(template <class A, class B> struct Same; template <class A> struct Same<A, A> {};
Same<REAL, double> typedef A; struct Uses : Same<decltype(HALF), float>, Same<decltype(ONE), double>, Same<PAIR, unsigned int*> {};
static_assert(SIZE == 2048 && FLAG == 1 && sizeof(TEXT) == 12 && SQUARE == 9, "");
template <int N> __global__ void k() { static_assert(N == 4, ""); })";
  const std::string settings = R"(template: [n + 1]
    defines: {REAL: f64, HALF: 0.5f, ONE: 1.0, PAIR: unsigned int*, SIZE: 2KiB, FLAG: , TEXT: '"$(false); `"', SQUARE: n * n})";
  CHECK(plan_of("sweep: {n: 3}\n" + launching(source, "[]", settings)).failure.empty());
  CHECK_HAS(errors_of("sweep: {n: 3}\n" + launching(source, "[]", "defines: {A: n * blok}")), "unknown name 'blok'");
  CHECK_HAS(errors_of(launching("#include <vector>", "[]", "options: ['-DA=$(false)']")),
            "nvcc would hand '-DA=$(false)' to a shell");
}

TEST_CASE("the compiler's words point into the experiment for inline source") {
  CHECK_HAS(errors_of(launching("\n__global__ void k() { oops; }", "[]")),
            "test.yaml(6): error: identifier \"oops\" is undefined");
}

TEST_CASE("variables are checked by type and size") {
  const auto with = [](const std::string& symbols) {
    return launching("__constant__ float w[2][2];\n__global__ void k(float* x) { *x = w[1][1]; }", "[x]",
                     "symbols: " + symbols);
  };
  CHECK(plan_of(with("{w: [[1, 2], [3, 4]]}")).modules.at(0).assignments.at(0).bytes == 16);
  CHECK_HAS(errors_of(with("{w: x}")), "the variable 'w' has 16 bytes, but this gives it 32");
  CHECK_HAS(errors_of(with("{w: d + 7}")), "holds f32, but 'd' holds f64");
  CHECK_HAS(errors_of(with("{v: 1}")), "has no \"v\"");
}

TEST_CASE("a block that a kernel's registers or bounds rule out is skipped") {
  Workspace folder;
  const Finished done = check_text(
      folder, replaced(launching("__global__ void __launch_bounds__(64) k() {}", "[]"), "block: 1", "block: 128"));
  CHECK(done.code == 0);
  CHECK_HAS(done.out, "would be skipped (1 point): a block of 128 threads is past the __launch_bounds__ of 'k', 64");
}

TEST_CASE("PTX and cubins are checked by count and size") {
  Workspace folder;
  folder.write(
      "k.cu",
      "extern \"C\" __global__ void plain(float*, int) {}\nnamespace ns { __global__ void typed(float*, float) {} }");
  REQUIRE(folder.run_other({nvcc_path(), "-cubin", "-arch=sm_90", "k.cu"}).code == 0);
  REQUIRE(folder.run_other({nvcc_path(), "-ptx", "k.cu"}).code == 0);
  folder.write("cut.cubin", folder.read("k.cubin").substr(0, 500));
  const auto said = [&](const std::string& kernel, const std::string& arguments) {
    const Finished done =
        check_text(folder,
                   "kernels: {k: " + kernel +
                       "}\nbuffers: {x: {bytes: 4}}\nsteps: {launch: k, grid: 1, block: 1, args: " + arguments + "}",
                   {"--steps"});
    return done.out + done.err;
  };
  for (const std::string file : {"k.ptx", "k.cubin"}) {
    CHECK_HAS(said("{name: plain, file: " + file + "}", "[x, -3]"), "k<<<1, 1>>>(x, -3)");
    CHECK_HAS(said("{name: plain, file: " + file + "}", "[x]"), "plain(8 bytes, 4 bytes) takes 2 arguments");
    CHECK_HAS(said("{name: plain, file: " + file + "}", "[x, x]"), "has 4 bytes");
    CHECK_HAS(said("{name: ns::typed, file: " + file + "}", "[x]"), "ns::typed(void*, f32)");
    CHECK_HAS(said("{name: plan, file: " + file + "}", "[]"), "did you mean 'plain'?");
  }
  CHECK_HAS(said("{file: cut.cubin}", "[]"), "damaged or cut short");
  CHECK_HAS(said("{file: missing.cu}", "[]"), "there is no file");
}

TEST_CASE("a scan finds kernels behind attributes and not in comments or text") {
  const Scanned scanned = scan_source(R"(#include "a.h" // x
# include <b/c.h>
#define KERNEL __global__
namespace a::b { namespace { __global__ void __launch_bounds__(f(1), 2) one(int) { const char* s = "__global__ void no("; } }
/* __global__ void none(); */ template <int N>
__global__ static void
two(); }
extern "C" { __global__ void three() {} })");
  CHECK(joined(scanned.kernels) == "a::b::one, a::b::two<...>, three");
  CHECK(scanned.includes.at(1).name == "b/c.h");
  CHECK_FALSE(scanned.includes_by_macro);
  CHECK(scan_source("#include HEADER\n").includes_by_macro);
}

}  // namespace
}  // namespace runner::test
