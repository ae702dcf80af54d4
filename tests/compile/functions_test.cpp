#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

std::string calling(const std::string& source, const std::string& step) {
  return "functions:\n  f:\n    source: |\n      " + replace_all(source, "\n", "\n      ") +
         "\nbuffers: {h: {type: f32, count: 8, memory: pageable}, d: {type: f32, count: 8}}\nstreams: [s]\nsteps: " +
         step + "\n";
}

TEST_CASE("a function's signature is read without running any of its file") {
  Workspace folder;
  const std::string source = R"(#include <fstream>
static std::ofstream made("ran");
void elsewhere();
static double f(const float* x, const long& n) noexcept { return x[n]; }
int main() { elsewhere(); })";
  folder.write("test.yaml", calling(source, "{call: f, args: [h, 0.5]}"));
  CHECK_HAS(folder.run({"check", "test.yaml"}).err, "argument 2 of f(const f32*, i64) is 0.5, which isn't whole");
  CHECK_FALSE(std::filesystem::exists(folder.path("ran")));
}

TEST_CASE("a function that uses CUDA takes streams and device memory") {
  const std::string source =
      "#include <cuda_runtime.h>\nvoid f(float* x, cudaStream_t s) { cudaMemsetAsync(x, 0, 4, s); }";
  const Plan plan = plan_of(calling(source, "{call: f, args: [d, s]}\nmeasure: {clock: gpu}"));
  CHECK(plan.streams.at(stream_of(plan.steps[0].action).value_or(9)).name == "s");
  CHECK_HAS(errors_of(calling(source, "{call: f, args: [d, d]}")), "must be a stream");
  CHECK_HAS(errors_of(calling(source, "{callback: f, args: [h, s]}")), "a callback may not use CUDA");
}

TEST_CASE("a function that doesn't is kept from where its time would be lost") {
  const std::string source = "void f(float* x) { *x = 1; }";
  CHECK_HAS(warnings_of(calling(source, "{call: f, args: [d]}")), "in device memory, which the CPU can't reach");
  CHECK_HAS(errors_of(calling(source, "{call: f, args: [h]}\nmeasure: {clock: gpu}")),
            "'f' runs on the CPU, which 'clock: gpu' doesn't see");
  CHECK_HAS(errors_of(calling(source, "{graph: {call: f, args: [h]}}")),
            "a graph replays only the work that a function");
  CHECK_HAS(errors_of("buffers: {a: {type: i32, count: 1}}\nsteps: {call: add_cpu, args: [a, a, a, 1, 1]}"),
            "the CPU can't reach");
}

TEST_CASE("what can't be called is refused with the cause") {
  CHECK_HAS(errors_of(calling("void g() {}", "{call: f}")), "has not been declared");
  CHECK_HAS(errors_of(calling("void f() {} void f(int) {}", "{call: f}")), "is overloaded or a template");
  CHECK_HAS(errors_of(calling("void g();\nvoid f() { g(); }", "{call: f}")), "undefined reference to");
  CHECK_HAS(errors_of(calling("#include <vector>\nvoid f(std::vector<float>&) {}", "{call: f, args: [h]}")),
            "is an object");
}

TEST_CASE("functions of one file that a point uses together share one object") {
  const Plan plan = plan_of(R"(functions:
  f: {source: &both "static int n; void f() { n = 1; } int g() { return n; }"}
  g: {source: *both}
setup: {call: f}
steps: {call: g}
)");
  CHECK(plan.modules.size() == 1);
  CHECK(plan.code.at(0).routine.symbol != plan.code.at(1).routine.symbol);
}

}  // namespace
}  // namespace runner::test
