// Python functions with PyTorch, Triton and CuPy, each where it is installed.
#include <fmt/format.h>

#include "tests/gpu/holds.hpp"

namespace runner::test {
namespace {

// Declares these functions of a file in python/, and buffers. `y` must become twice `x`.
std::string doubling_with(const std::string& library, const Words& functions) {
  std::string text = "functions:\n";
  const std::string file = source_path("tests/gpu/python/" + library + "_ops.py");
  for (const std::string& function : functions)
    text += fmt::format("  {}: {{file: {}, arrays: {}}}\n", function, file, library);
  if (library == "cupy") text += "  through_protocols: {file: " + file + "}\n";
  return text + R"(buffers:
  x: &x {type: f32, shape: [64, 1024], fill: {each: i % 8}}
  host: {<<: *x, memory: pinned}
  managed: {<<: *x, memory: managed}
  small: {<<: *x, type: f8e4m3}
  brain: {<<: *x, type: bf16}
  y: {type: f32, shape: [64, 1024]}
  part: {type: f32, shape: [64, 1024]}
  twice: {type: f32, count: 65536, fill: {each: i % 8 * 2}}
streams: {s: {non_blocking: true}}
verify: {buffer: y, against: {buffer: twice}}
)";
}

TEST_CASE("PyTorch works on the buffers in the step's stream, and its own time is left out") {
  Workspace folder;
  if (!has_python_package(folder, "torch") || !has_python_package(folder, "triton")) return;
  check_holds(folder, doubling_with("torch", {"double", "double_into", "upload", "sets_tf32", "compiled"}) + R"(cases:
  returned: {call: double, args: [x], returns: y}
  slow: {call: double, args: [x], kwargs: {delay: 0.02}, returns: y, stream: s}
  compiled: {call: compiled, args: [x], returns: y}
  fp8: {call: double, args: [small], returns: y}
  bf16: {call: double, args: [brain], returns: y, stream: per_thread}
  in_stream: {call: double_into, args: [x, y, s], stream: s}
  captured: {graph: {call: double_into, args: [x, y]}, stream: s}
  pinned: {call: upload, args: [host, y], stream: s}
  pooled:
    - {alloc: part, stream: s}
    - {call: double_into, args: [x, part], stream: s}
    - {copy: part, to: y, stream: s}
    - {free: part, stream: s}
  with_tf32: {call: sets_tf32, args: [x, y, true]}
  without_tf32: {call: sets_tf32, args: [x, y, false]}
measure: {clock: gpu, samples: 5}
expect: 1us < time < 2ms
)");
  CHECK(folder.query("SELECT DISTINCT stream FROM operations JOIN test USING (point_id) WHERE case_name = 'slow'") ==
        "s");
  CHECK(folder.query("SELECT count(*) FROM test WHERE overlap IS NULL") == "0");
}

TEST_CASE("Triton tunes before the samples, a kernel that doesn't fit is skipped, and a wait is named") {
  Workspace folder;
  if (!has_python_package(folder, "torch") || !has_python_package(folder, "triton")) return;
  const Finished done = folder.run_text(doubling_with("torch", {"tuned", "greedy", "waits", "double_into"}) + R"(cases:
  tuned: {call: tuned, args: [x, y], stream: s}
  greedy: {call: greedy, args: [x]}
  waits: [{call: double_into, args: [x, y]}, {call: waits, args: [x]}]
measure: {clock: gpu, counters: true}
)");
  MESSAGE(done.out, done.err);
  CHECK(folder.query("SELECT group_concat(status) FROM test") == "ok,skipped,failed");
  CHECK_HAS(done.out, "'waits' waits for the GPU");
  CHECK(folder.query("SELECT name, stream FROM operations") == "double_kernel|s");
}

TEST_CASE("Triton's and CuPy's own kernels get findings from their counters, and PyTorch's don't") {
  Workspace folder;
  if (!has_python_package(folder, "torch") || !has_python_package(folder, "triton")) return;
  if (!has_python_package(folder, "cupy")) return;
  check_holds(folder, fmt::format(R"(sweep: {{stride: [1, 8]}}
functions:
  gather: {{file: {0}/torch_ops.py, arrays: torch}}
  library_gather: {{file: {0}/torch_ops.py, arrays: torch}}
  raw_gather: {{file: {0}/cupy_ops.py, arrays: cupy}}
buffers: {{x: {{type: f32, count: 2**26, fill: 1}}, y: {{type: f32, count: 2**23}}}}
cases:
  triton: {{call: gather, args: [x, y, stride]}}
  library: {{call: library_gather, args: [x, y, stride]}}
  raw: {{call: raw_gather, args: [x, y, stride]}}
measure: {{clock: gpu, counters: true}}
)",
                                  source_path("tests/gpu/python")));
  // With a stride of 1, PyTorch copies without a kernel.
  CHECK(folder.query("SELECT count(*) FROM test WHERE point_id NOT IN (SELECT point_id FROM runner_bounds)") == "1");
  CHECK(folder.query("SELECT case_name, stride, code, source_text FROM test JOIN findings USING (point_id) "
                     "WHERE NOT minor ORDER BY 1") ==
        "raw|8|uncoalesced_access|\ntriton|8|uncoalesced_access|values = tl.load(x + at * STRIDE)");
}

TEST_CASE("CuPy works on the buffers in the step's stream, and NumPy in a callback") {
  Workspace folder;
  if (!has_python_package(folder, "cupy")) return;
  check_holds(folder, doubling_with("cupy", {"double", "double_into", "on_host"}) + R"(cases:
  in_stream: {call: double_into, args: [x, y, s], stream: s}
  returned: {call: double, args: [managed], returns: y, stream: s}
  from_numpy: {call: double, args: [host], returns: y}
  plain: {call: through_protocols, args: [x, y], stream: s}
  called_back: [{callback: on_host, args: [host], stream: s}, {call: double_into, args: [x, y, s]}]
measure: {samples: 5}
)");
}

}  // namespace
}  // namespace runner::test
