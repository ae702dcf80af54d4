// The rules that read counters, from the scripted GPU. Each size of block stands for one way in which a kernel behaves.
#include "runner/compile/lines.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// Most of the instructions are on line 8.
std::string sweep_of_kernel(const std::string& blocks, const std::string& statement, const std::string& options = "") {
  return "sweep: {block: " + blocks + R"(}
kernels:
  k:
    options: [)" +
         options + R"(]
    source: |
      __global__ void k(float* x, int n) {
        float v = x[threadIdx.x];
        )" +
         statement + R"(
        x[threadIdx.x] = v;
      }
buffers: {x: {type: f32, count: 1024, fill: 1}}
steps: {launch: k, grid: 100000, block: block, args: [x, 8], estimate: 100us}
measure: {clock: gpu, samples: 3, counters: true}
)";
}

constexpr const char* in_floats = "for (int i = 0; i < 32; ++i) v = v * v + 0.1f;";

std::string findings_by_block(const Workspace& folder) {
  return folder.query(
      "SELECT block, code, source_line FROM test JOIN findings USING (point_id) WHERE NOT minor ORDER BY 1");
}

TEST_CASE("a mistake is a finding only if it limits the kernel") {
  Workspace folder("scripted_runner");
  const std::string scattered =
      " sectors 32\n# ideal_sectors 4\n# lines 32\n# l1tex__m_xbar2l1tex_read_sectors.sum 2000\n";
  const std::string conflicts = " wavefronts 32\n# ideal_wavefronts 1\n# l1tex__data_pipe_lsu_wavefronts.sum 2000\n";
  const std::string atomics = " atomics 1\n# lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed 90\n";
  const std::string idle_dram = "# dram__throughput 10\n";
  const std::map<int, std::string> scripts{
      {128, scattered + idle_dram + "# lts__t_sectors 90\n"},
      {160, scattered + idle_dram + "# lts__t_sectors 30\n# sm__pipe_fma_cycles_active 90\n"},
      {192, conflicts + idle_dram + "# l1tex__data_pipe_lsu_wavefronts 90\n"},
      {224, conflicts + "# l1tex__data_pipe_lsu_wavefronts 90\n"},
      {256, " threads 2\n" + idle_dram + "# sm__issue_active 90\n"},
      {288, " threads 2\n# sm__issue_active 50\n"},
      {320, atomics + idle_dram},
      {352, atomics + idle_dram + "# lts__d_atomic_input_cycles_active 85\n"}};
  std::string all;
  for (const auto& [block, script] : scripts) all += replace_all("#" + script, "#", std::to_string(block));
  folder.write("counters", all);
  const Finished done = folder.run_text(sweep_of_kernel("{from: 128, to: 352, step: 32}", in_floats));
  CHECK(findings_by_block(folder) ==
        "128|uncoalesced_access|8\n192|bank_conflicts|8\n256|divergence|8\n320|atomic_contention|8");
  CHECK_HAS(done.out, "bank_conflicts (1 point): test.yaml:8 in 'k' accesses shared memory with 32-way");
  CHECK_HAS(done.out, std::string("     8 | ") + in_floats);
  CHECK_HAS(done.out, "Estimated gain for the kernel: up to 10x.");
  CHECK(folder.query("SELECT source_line FROM runner_lines WHERE block = '256' ORDER BY share DESC LIMIT 1") == "8");
}

TEST_CASE("a finding from the code stands until counters show that it costs nothing") {
  struct Suspect {
    std::string code, statement, options, busy;
  };
  for (const Suspect& suspect : std::vector<Suspect>{
           {"double_precision", "for (int i = 0; i < 32; ++i) v = v * 0.9 + 0.1;", "", "sm__pipe_fp64_cycles_active"},
           {"local_memory",
            "float a[32]; for (int i = 0; i < n; ++i) a[i] = v * i; for (int i = 0; i < n; ++i) v += a[i] * a[n - 1 - "
            "i];",
            "", "sm__inst_executed_pipe_lsu"},
           {"debug_build", in_floats, "-G", "sm__issue_active"}}) {
    CAPTURE(suspect.code);
    Workspace folder("scripted_runner");
    folder.write("counters",
                 "256 dram__throughput 10\n256 sm__inst_executed_pipe_lsu.sum 1\n256 " + suspect.busy + " 90\n");
    const std::string text = sweep_of_kernel("[128, 256]", suspect.statement, suspect.options);
    folder.run_text(replace_all(text, ", counters: true", ""));
    const std::string query = "SELECT block, code FROM test JOIN findings USING (point_id) WHERE NOT minor ORDER BY 1";
    CHECK(folder.query(query) == "128|" + suspect.code + "\n256|" + suspect.code);
    CHECK_HAS(folder.run({"check", "test.yaml"}).out, suspect.code + " (2 points): test.yaml:");
    CHECK_HAS(folder.run({"explain"}).out, "It is done");
    CHECK(folder.query(query) == "256|" + suspect.code);
  }
}

TEST_CASE("a kernel that a Python file defines is the user's, with its lines, wherever it was compiled") {
  Workspace folder;
  folder.write("k.cu",
               "#line 2 \"/moved/ops.py\"\nextern \"C\" __global__ void fill(float* x) { x[threadIdx.x] = 1; }\n");
  REQUIRE(folder.run_other({nvcc_path(), "-cubin", "-lineinfo", "k.cu"}).code == 0);
  const std::string cubin = folder.read("k.cubin");
  using Origin = PythonKernel::Origin;

  const PythonKernel triton = python_kernel("fill", cubin, {"fill"}, {{"/now/ops.py", "@jit\ndef fill(x):\n"}});
  CHECK(triton.origin == Origin::triton);
  REQUIRE(triton.lines.lines.size() == 1);
  CHECK(triton.lines.lines[0].file == "/now/ops.py");
  CHECK(triton.lines.lines[0].text == "def fill(x):");

  const PythonKernel namesake = python_kernel("fill", cubin, {"fill"}, {{"/now/ops.py", "\nlibrary.fill(x)\n"}});
  CHECK(namesake.origin == Origin::library);
  CHECK(namesake.lines.lines.empty());
  CHECK(python_kernel("fill", cubin, {"fill"}, {{"/now/wrapper.py", "\ndef fill(x):\n"}}).origin == Origin::library);
  CHECK(python_kernel("_Z4fillPf", "", {}, {{"/a.py", "'__global__ void fill(float* x)'"}}).origin ==
        Origin::cuda_text);
}

TEST_CASE("doubles are no accident in a kernel that is given some, whatever it is called") {
  Workspace folder("scripted_runner");
  folder.write("counters", "256 dram__throughput 10\n256 sm__pipe_fp64_cycles_active 90\n");
  const std::string text = sweep_of_kernel("[256]", "for (int i = 0; i < 32; ++i) v = v * 0.9 + n;");
  folder.run_text(replace_all(text, "int n", "double n"));
  CHECK(findings_by_block(folder).empty());
  folder.run_text(replace_all(replace_all(text, "void k(", "void doubled("), "  k:\n", "  k:\n    name: doubled\n"));
  CHECK(findings_by_block(folder) == "256|double_precision|9");
}

TEST_CASE("each kernel gets its bound, and stated work that is far from the counts is pointed out") {
  Workspace folder("scripted_runner");
  folder.write("counters",
               "160 sm__pipe_fma_cycles_active 95\n192 sm__pipe_tensor_cycles_active 90\n224 dram__throughput 20\n");
  const std::string text = sweep_of_kernel("[128, 160, 192, 224]", in_floats);
  const Finished done =
      folder.run_text(replace_all(text, "estimate: 100us", "estimate: 100us, flops: 2048 if block > 128 else 1e4"));
  CHECK(folder.query("SELECT block, bound_by, share_of_peak FROM kernels ORDER BY 1") ==
        "128|memory|0.85\n160|compute|0.95\n192|tensor|0.9\n224|latency|0.2");
  CHECK(folder.query("SELECT DISTINCT flops, arithmetic FROM runner_bounds") == "2048.0|f32");
  CHECK(findings_by_block(folder) == "128|work_differs|");
  CHECK_HAS(done.out, "'flops' is 10.0k, but the GPU counted 2.05k");
  CHECK_HAS(done.out, "memory, done");
  CHECK_HAS(folder.run({"explain", "--only", "block == 160"}).out, "the multiply-add pipe is at 95% of its peak");
}

}  // namespace
}  // namespace runner::test
