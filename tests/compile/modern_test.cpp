// What `check` and the scripted GPU can tell of tensor maps, the newer types, and code in several or built files.
#include <cmath>

#include "kernels/fill_pattern.hpp"
#include "runner/code/statuses.hpp"
#include "runner/device/model/model_device.hpp"
#include "runner/expression/elements.hpp"
#include "runner/plan/contents.hpp"
#include "runner/support/library.hpp"
#include "tests/compile/checking.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

TEST_CASE("a tensor map that breaks a rule of TMA is refused with the rule") {
  Workspace folder;
  folder.write("k.cu", "#include <cuda.h>\n__global__ void k(const __grid_constant__ CUtensorMap map, int) {}\n");
  const auto checked = [&](const std::string& buffer, const std::string& arguments) {
    return check_text(folder,
                      "kernels: {k: {file: k.cu}}\nbuffers: {x: {type: f16, " + buffer +
                          "}}\nsteps: {launch: k, grid: 1, block: 1, args: [" + arguments + "]}\n",
                      {"--steps"});
  };
  const std::string square = "shape: [512, 512]";
  CHECK_HAS(checked(square, "{tensor_map: x, box: [8, 64], swizzle: 128}, 1").out, "tensor map of x in boxes of 8x64");
  CHECK_HAS(checked(square, "x, 1").err, "for a CUtensorMap, write {tensor_map: ");
  CHECK_HAS(checked("count: 512", "{tensor_map: x, box: [8]}, 1").err, "it needs a 'shape'");
  CHECK_HAS(checked("shape: [8, 12]", "{tensor_map: x, box: [8, 8]}, 1").err, "its rows have 24 bytes");
  CHECK_HAS(checked(square + ", memory: pinned", "{tensor_map: x, box: [8, 8]}, 1").err, "isn't in device memory");
  CHECK_HAS(checked(square, "{tensor_map: x + 8, box: [8, 8]}, 1").err, "without an offset");
  CHECK_HAS(checked(square, "{tensor_map: x, box: [8]}, 1").err, "'x' has 2 dimensions");
  CHECK_HAS(checked(square, "{tensor_map: x, box: [257, 8]}, 1").err, "256");
  CHECK_HAS(checked(square, "{tensor_map: x, box: [8, 4]}, 1").err, "the box's rows have 8 bytes");
  CHECK_HAS(checked(square, "{tensor_map: x, box: [8, 64], swizzle: 64}, 1").err, "more than the swizzle's 64");
  CHECK_HAS(checked(square, "{tensor_map: x, box: [8, 8], swizzle: 16}, 1").err, "0, 32, 64 or 128");
  CHECK_HAS(checked(square, "{tensor_map: x, box: [8, 8]}, {tensor_map: x, box: [8, 8]}").err,
            "is i32, but a tensor map");
}

TEST_CASE("a kernel that is empty on a GPU that skips its points isn't blamed for that") {
  Workspace folder;
  REQUIRE(folder.run({"init", "tma_copy"}).code == 0);
  const Finished done = folder.run({"check", "tma_copy.yaml", "--device", "sm_86"});
  CHECK_HAS(done.out, "would be skipped");
  CHECK_LACKS(done.out, "same_code");
}

TEST_CASE("check lists each occupancy of a kernel, and says which findings it can't look for") {
  Workspace folder;
  const Finished done = check_text(folder, R"(sweep: {kb: [1, 48]}
kernels: {k: {source: "__global__ void k() {}"}}
steps: {launch: k, grid: 1, block: 128, shared: kb * 1KiB}
)",
                                   {"--device", "sm_86", "--fail-on", "race,bank_conflicts,launch_bound"});
  CHECK_HAS(done.out, "100%  kb=1");
  CHECK_HAS(done.out, "17%  kb=48");
  CHECK_HAS(done.err, "only a run can find bank_conflicts and launch_bound");
}

TEST_CASE("a struct of one field needs no list, even if it is as large as a tensor map") {
  const Plan plan = plan_of(R"(kernels:
  k: {source: "struct alignas(128) S { float* p; }; __global__ void k(S s) { *s.p = 1; }"}
buffers: {x: {type: f32, count: 1}}
steps: {launch: k, grid: 1, block: 32, args: [x]}
)");
  CHECK_HAS(steps_of(plan), "{x}");
}

TEST_CASE("a GPU before Hopper skips tensor maps and programmatic launches") {
  DeviceInfo older = load_model("h100").device;
  Plan plan = plan_of(
      "buffers: {x: {type: f32, shape: [4]}}\nsteps: [{launch: empty, grid: 1, block: 1, programmatic: true}, {set: "
      "x}]");
  CHECK_FALSE(limit_exceeded(plan, older));
  older.compute_capability = 86;
  CHECK_HAS(limit_exceeded(plan, older).value_or(""), "a programmatic launch needs compute capability 9.0");
  std::get<Launch>(plan.steps[0].action).kernel.arguments = {Packed{"", {{0, {}}}, "", TensorMap{{4}, 0}}};
  CHECK_HAS(limit_exceeded(plan, older).value_or(""), "tensor maps need compute capability 9.0");
}

Buffer buffer_from(const std::string& declaration) {
  return plan_of("buffers: {b: " + declaration + ", x: {type: float4, count: 8}}\nsteps: {set: b}").buffers.at(0);
}

std::vector<Exact> values_in(const Buffer& buffer) {
  std::vector<Exact> values(static_cast<size_t>(buffer.count()));
  load_elements(buffer.type, contents_of(buffer).data(), values);
  return values;
}

TEST_CASE("vectors count whole and fill by component, and a table holds addresses") {
  CHECK(values_in(buffer_from("{type: uchar3, shape: [1, 2], fill: {each: i}}")) ==
        std::vector<Exact>{0, 1, 2, 3, 4, 5});
  CHECK(buffer_from("{type: half2, count: sizeof(double4)}").bytes == 128);
  CHECK(buffer_from("{type: ptr, count: 4, fill: {each: x + i * 2}}").addresses.at(3).offset_bytes == 96);
  Workspace folder;
  const auto error_of = [&](const std::string& declaration) {
    return check_text(folder, "buffers: {b: " + declaration + ", x: {type: f32, count: 8}}\nsteps: {set: b}\n").err;
  };
  CHECK_HAS(error_of("{type: ptr, count: 5, fill: {each: x + i * 2}}"), "at i=4: this is past the end of 'x'");
  CHECK_HAS(error_of("{type: ptr, count: 5, fill: 7}"), "is filled with 'each'");
  CHECK_HAS(error_of("{type: f8e4m3, count: 1, fill: inf}"), "outside the range of f8e4m3");
  CHECK_HAS(error_of("{type: i32, count: 1, fill: {normal: [0, 1]}}"), "needs a float type");
  CHECK_HAS(error_of("{type: f32, count: 1, fill: {random: [0, inf]}}"), "must be finite");
  CHECK_HAS(error_of("{type: f32, count: random()}"), "only in a fill's 'each'");
  CHECK_HAS(error_of("{type: f32, shape: [2**40, 2**40]}"), "'shape'");
}

TEST_CASE("fp8 has the bits of its standard, and the new names have their values") {
  CHECK(contents_of(buffer_from(
            "{type: f8e4m3, count: 3, fill: {each: 448 if i == 0 else -1.06 if i == 1 else nan}}")) == "\x7E\xB8\x7F");
  CHECK(contents_of(buffer_from("{type: f8e5m2, count: 2, fill: {each: 1.25 if i == 0 else -inf}}")) == "\x3D\xFC");
  CHECK(values_in(buffer_from(
            "{type: f32, count: 1, fill: {each: sin(pi / 2) + cos(pi) * 3 + exp(0) * 7 + exp(-inf)}}"))[0] == 5);
}

TEST_CASE("normal fills and random() have their distributions, and follow their seeds") {
  const kernels::FillPattern normal = buffer_from("{type: f64, count: 1, fill: {normal: [3, 2]}}").fill;
  constexpr int count = 200'000;
  double sum = 0;
  double squares = 0;
  double beyond_two = 0;
  for (uint64_t i = 0; i < count; ++i) {
    const double z = (real_element(normal, i) - 3) / 2;
    sum += z;
    squares += z * z;
    beyond_two += std::abs(z) > 2 ? 1 : 0;
  }
  CHECK(std::abs(sum / count) < 0.01);
  CHECK(std::abs(squares / count - 1) < 0.01);
  CHECK(std::abs(beyond_two / count - 0.0455) < 0.002);
  for (const double value : {1e-30, 0.3, 0.5, 0.99})
    CHECK(std::abs(kernels::portable_log(value) - std::log(value)) < 2e-14);
  const auto drawn = [](const std::string& fill) {
    return values_in(buffer_from("{type: f64, count: 1000, fill: {" + fill + "}}"));
  };
  CHECK(drawn("each: random()") == drawn("each: random()"));
  CHECK(drawn("each: random()") != drawn("each: random(), seed: 1"));
  CHECK(std::abs(std::ranges::count(drawn("each: random() < random()"), 1) - 500) < 60);
}

TEST_CASE("verify can ignore the order, and let NaN agree with NaN") {
  Workspace folder("scripted_runner");
  const auto outcome = [&](const std::string& fill, const std::string& keys) {
    return folder.run_text("buffers:\n  a: {type: f16, count: 9, fill: {each: " + fill + R"(}}
  b: {type: f32, count: 9, fill: {each: nan if i == 0 else i - 4}}
  y: {type: f16, count: 9}
steps: {copy: a, to: y}
verify: {buffer: y, against: {buffer: b}, )" +
                           keys + "}\n");
  };
  const std::string reversed = "-nan if i == 8 else 4 - i";
  CHECK(outcome(reversed, "any_order: true, equal_nan: true").code == 0);
  CHECK_HAS(outcome(reversed, "any_order: true").out, "sorted(y)[8] is");
  CHECK_HAS(outcome(reversed, "equal_nan: true").out, "y[0] is 4");
  CHECK_HAS(outcome("'nan if i == 8 else max(4 - i, -2)'", "any_order: true, equal_nan: true").out,
            "sorted(y)[0] is -2");
}

TEST_CASE("any_order keeps a vector's components together") {
  Workspace folder("scripted_runner");
  const auto code_with = [&](const std::string& fill) {
    return folder
        .run_text("buffers:\n  a: {type: int2, count: 2, fill: {each: " + fill + R"(}}
  b: {type: int2, count: 2, fill: {each: i}}
  y: {type: int2, count: 2}
steps: {copy: a, to: y}
verify: {buffer: y, against: {buffer: b}, any_order: true}
)")
        .code;
  };
  CHECK(code_with("(i + 2) % 4") == 0);
  CHECK(code_with("i * 3 % 4") == 1);
}

TEST_CASE("a kernel whose one thread drives TMA isn't told to fill its warp") {
  Workspace folder;
  CHECK(folder.run({"check", source_path("experiments/tma_copy.yaml"), "--fail-on", "partial_warp"}).code == 0);
}

TEST_CASE("several sources are linked, and an option follows an axis") {
  Workspace folder;
  folder.write("a.cu", "__device__ float half_of(float x) { return x / 2; }\n");
  folder.write("b.cu", "__device__ float half_of(float);\n__global__ void k(float* x) { *x = half_of(*x); }\n");
  const std::string text = R"(sweep: {flush: [true, false]}
kernels: {k: {file: [a.cu, b.cu], options: ["-ftz={flush}", "-DKEPT={other}"]}}
buffers: {x: {type: f32, count: 1}}
steps: {launch: k, grid: 1, block: 1, args: [x]}
)";
  CHECK(folder.predict(text).code == 0);
  folder.write("a.cu", "__device__ float half_of(float x) { return x / 4; }\n");
  CHECK(folder.predict(text).code == 0);
  CHECK(folder.query("SELECT count(DISTINCT code_hash) FROM kernels") == "4");
  folder.write("main.cpp", "extern \"C\" int from_c(void);\nvoid f(int* x) { *x = from_c(); }\n");
  folder.write("part.c", "int from_c(void) { return 1; }\n");
  const std::string functions = "buffers: {x: {type: i32, count: 1, memory: pinned}}\nsteps: {call: f, args: [x]}\n";
  CHECK(check_text(folder, "functions: {f: {file: [part.c, main.cpp]}}\n" + functions).code == 0);
  CHECK_HAS(check_text(folder, "functions: {f: {file: main.cpp}}\n" + functions).err, "from_c");
}

TEST_CASE("a library's function gets its parameters from its symbol, its name or typed arguments") {
  Workspace folder;
  folder.write("lib.cpp",
               "extern \"C\" void plain(float*, float) {}\nstruct S;\nnamespace ns { void typed(const float*, float, "
               "S*) {} }\n");
  REQUIRE(folder.run_other({"g++", "-shared", "-fPIC", "lib.cpp", "-o", "lib.so"}).code == 0);
  const auto checked = [&](const std::string& name, const std::string& arguments) {
    return check_text(folder, "functions: {f: {file: lib.so, name: '" + name +
                                  "'}}\nbuffers: {x: {type: f32, count: 1, memory: pinned}}\n"
                                  "steps: {call: f, args: [" +
                                  arguments + "]}\n");
  };
  CHECK(checked("ns::typed", "x, 2, x").code == 0);
  CHECK_HAS(checked("ns::typed", "x, 2").err, "ns::typed(const f32*, f32, void*) takes 3 arguments");
  CHECK(checked("plain(float*, float)", "x, 2").code == 0);
  CHECK(checked("plain", "x, {f32: 2}").code == 0);
  CHECK_HAS(checked("plain", "x, 2").err, "give each number its type");
  CHECK_HAS(checked("plane", "x").err, "no function named 'plane'");
}

TEST_CASE("a library's function has its status checked if its name starts with the type") {
  Workspace folder;
  folder.write("lib.cpp", R"(extern "C" int plain(int status) { return status; }
namespace ns { int typed(int status) { return status; } }
namespace cutlass { enum class Status {}; }
template <class T> cutlass::Status generic(T status) { return cutlass::Status(status); }
template cutlass::Status generic(int);
)");
  REQUIRE(folder.run_other({"g++", "-shared", "-fPIC", "lib.cpp", "-o", "lib.so"}).code == 0);
  const auto calling = [&](const std::string& name) {
    return "functions: {f: {file: " + folder.path("lib.so").string() + ", name: '" + name +
           "'}}\nsteps: {call: f, args: [{i32: 7}]}\n";
  };
  const Library library(folder.path("lib.so"));
  for (const auto& [name, owner] : {std::pair{"cudaError_t plain", "CUDA"},
                                    {"extern \"C\" CUresult  plain (int status);", "the CUDA driver"},
                                    {"cublasStatus_t ns::typed", "cuBLAS"},
                                    {"generic<int>", "CUTLASS"}}) {
    const std::string text = calling(name);
    CAPTURE(text);
    const Plan plan = plan_of(text);
    const Routine& function = plan.code.at(0).routine;
    const StatusType* type = find_status_type(function.returns);
    CHECK((type != nullptr ? type->library : "") == owner);
    const std::string file = std::string(owner) + ".so";
    folder.write(file, *plan.modules.at(0).binary);
    int status = 7;
    std::array<void*, 1> arguments{&status};
    CHECK(Library(folder.path(file)).function<int64_t(void**)>(function.symbol.c_str())(arguments.data()) == 7);
  }
  CHECK_HAS(warnings_of(calling("plain")), "a library doesn't tell what 'f' returns");
  CHECK_HAS(warnings_of(calling("const char *plain")), "the const char * that 'f' returns is ignored");
  CHECK(warnings_of(calling("void plain")).empty());
  CHECK_HAS(errors_of(calling("Big plain")), "'plain' returns Big, but");
  CHECK_HAS(errors_of(calling("std::pair<int, int> ns::typed")), "'ns::typed' returns std::pair<int, int>, but");
  CHECK_HAS(errors_of(calling("void plain(itn)")), "'plain' doesn't compile");
  folder.write("lib.a", "!<arch>\n");
  CHECK_HAS(errors_of(replace_all(calling("plain"), "lib.so", "lib.a")), "link it into a shared library");
}

}  // namespace
}  // namespace runner::test
