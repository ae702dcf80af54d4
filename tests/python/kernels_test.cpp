// The findings of the kernels that a Python function launches, from made-up counts.
#include "runner/counters/units.hpp"
#include "runner/device/model/model.hpp"
#include "runner/run/counts.hpp"
#include "tests/support/experiments.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// A launch of `gather` whose scattered loads keep L2 busy.
CountedKernel scattered_launch(const std::string& cubin) {
  CountedKernel kernel{.name = "gather",
                       .symbol = "gather",
                       .block = {128, 1, 1},
                       .launches = 1,
                       .step_in_graph = {},
                       .values = {},
                       .instructions = {},
                       .cubin = cubin};
  kernel.values = {{metric::duration_ns, 1e5},
                   {metric::cycles, 1e7},
                   {metric::active_cycles, 1e7},
                   {metric::warp_cycles, 5e8},
                   {metric::instructions, 1e7},
                   {metric::sectors_from_l2, 32},
                   {std::string("lts__t_sectors").append(metric::percent_of_peak), 90}};
  kernel.instructions["gather"].push_back(
      {.instruction = {}, .warps = 1, .threads = 32, .sectors = 32, .ideal_sectors = 4, .lines = 32});
  return kernel;
}

TEST_CASE(
    "a function's kernel gets findings if the user's file defines it, with Triton's remedy and line if it is "
    "Triton's") {
  Workspace folder;
  folder.write("k.cu", "#line 2 \"/moved/ops.py\"\nextern \"C\" __global__ void gather(float* x) { *x = 1; }\n");
  REQUIRE(folder.run_other({nvcc_path(), "-cubin", "-lineinfo", "k.cu"}).code == 0);
  const auto findings_with = [&](const std::string& line, const std::string& cubin) {
    folder.write("ops.py", "def f(): pass\n" + line + "\n");
    const Plan plan = plan_of("functions: {f: {file: " + folder.path("ops.py").string() + "}}\nsteps: {call: f}\n");
    return counts_of(plan, load_model("h100").device, {scattered_launch(cubin)}, 100, {}).findings;
  };

  const auto triton = findings_with("def gather(x): pass", folder.read("k.cubin"));
  REQUIRE(triton.size() == 1);
  CHECK(triton[0].code == "uncoalesced_access");
  CHECK(triton[0].source_text == "def gather(x): pass");
  CHECK_HAS(triton[0].remedy, "the last dimension of each block");

  const auto raw = findings_with("RAW = '__global__ void gather(float* x)'", "");
  REQUIRE(raw.size() == 1);
  CHECK_FALSE(raw[0].source_line);
  CHECK_HAS(raw[0].remedy, "threadIdx.x");

  CHECK(findings_with("import math", folder.read("k.cubin")).empty());
}

}  // namespace
}  // namespace runner::test
