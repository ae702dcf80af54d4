// Tensor maps, the newer launches and types, and code in several or built files.
#include <fmt/format.h>

#include "runner/expression/elements.hpp"
#include "tests/gpu/holds.hpp"
#include "tests/gpu/ran.hpp"

namespace runner::test {
namespace {

TEST_CASE("the GPU makes the same normal and fp8 fills as the host") {
  for (const std::string type : {"f64", "f32", "bf16", "f8e4m3", "f8e5m2"}) {
    for (const std::string fill : {"{normal: [1, 300]}", "{random: [-2, 2]}"}) {
      const Ran ran(
          fmt::format("buffers: {{x: {{type: {}, count: 100000, fill: {}}}, y: {{bytes: 8}}}}\n", type, fill) +
          "steps: {copy: x, to: y, bytes: 8}");
      const ElementType element = find_element_type(type).value_or(ElementType::bytes);
      const std::vector<char> made = ran.read<char>("x");
      std::vector<char> expected(made.size());
      for (int64_t i = 0; i < 100'000; ++i)
        store_element(element, real_element(ran.fill("x"), static_cast<uint64_t>(i)),
                      expected.data() + i * traits_of(element).size);
      const bool is_same = made == expected;
      CHECK_MESSAGE(is_same, type, fill);
    }
  }
}

TEST_CASE("vectors, fp8 and a table of addresses reach a kernel") {
  check_holds(R"(sweep: {T: [f8e4m3, f8e5m2]}
kernels:
  gather:
    template: [T]
    source: |
      #include <cuda_fp8.h>
      template <class T> __global__ void gather(const float4* const* rows, const T* scales, T offset, float2* out) {
        const float4 row = *rows[threadIdx.x];
        out[3 - threadIdx.x] = {row.x * float(scales[threadIdx.x]) + float(offset), threadIdx.x ? row.w : nanf("")};
      }
buffers:
  x: {type: float4, shape: [4, 2], fill: {each: i}}
  rows: {type: ptr, count: 4, fill: {each: x + 2 * i + 1}}
  scales: {type: T, count: 4, fill: 1.5}
  out: {type: float2, count: 4}
  expected: {type: f32, count: 8, fill: {each: nan if i == 1 else 4 * i + 3 if i % 2 == 1 else (4 * i + 4) * 1.5 + 2}}
steps: {launch: gather, grid: 1, block: 4, args: [rows, scales, 2, out]}
verify: {buffer: out, against: {buffer: expected}, any_order: true, equal_nan: true, rtol: 0}
)");
}

TEST_CASE("a programmatic launch overlaps the kernel before it, and a carveout limits the blocks that fit") {
  if (list_gpus().at(0).compute_capability < 90) return;
  check_holds(R"(sweep: {early: [false, true]}
kernels:
  wait:
    source: |
      __global__ void wait() {
        cudaTriggerProgrammaticLaunchCompletion();
        for (int i = 0; i < 100; ++i) __nanosleep(10000);
        cudaGridDependencySynchronize();
      }
streams: [s]
steps: {repeat: 2, do: {launch: wait, grid: 1, block: 1, stream: s, programmatic: early}}
measure: {clock: gpu}
baseline: {early: false}
expect: {that: speedup > 1.5, if: early}
)");
  check_holds(R"(sweep: {share: [10%, 100%]}
steps: {launch: spin, grid: gpu.sms * 8, block: 32, shared: 24KiB, args: [200us], carveout: share}
measure: {clock: gpu}
baseline: {share: 10%}
expect:
  - {that: speedup > 2, if: share == 1}
  - {that: 'occupancy() > at(occupancy(), share=10%)', if: share == 1
}
)");
}

TEST_CASE("a tensor map's box is in the order of its buffer's shape") {
  if (list_gpus().at(0).compute_capability < 90) return;
  check_holds("sweep: {swizzle: [0, 64]}\nkernels: {copy_box: {file: " + source_path("experiments/tma_copy/copy.cu") +
              R"(, defines: {BOX_ROWS: 4, BOX_COLS: 32}}}
buffers:
  x: {type: f16, shape: [8, 96], fill: {each: i}}
  y: {type: half2, shape: [8, 48]}
  expected: {type: f16, count: 768, fill: {each: i if i // 96 < 4 and i % 96 < 64 else 0}}
steps:
  launch: copy_box
  grid: 2
  block: 1
  args: [{tensor_map: x, box: [4, 32], swizzle: swizzle}, {tensor_map: y, box: [4, 16], swizzle: swizzle}]
verify: {buffer: y, against: {buffer: expected}, rtol: 0}
)");
}

TEST_CASE("linked sources, an option on an axis, and a built library run") {
  Workspace folder;
  folder.write("a.cu", "__device__ float scaled(float x) { return x * FACTOR; }\n");
  folder.write("b.cu", R"(__device__ float scaled(float);
__global__ void k(float* x) { *x = scaled(3); }
void launch(float* x) { k<<<1, 1>>>(x); })");
  folder.write("lib.cpp", "extern \"C\" void put(float* x, float value, int times) { *x = value * times; }\n");
  REQUIRE(folder.run_other({"g++", "-shared", "-fPIC", "lib.cpp", "-o", "lib.so"}).code == 0);
  check_holds(folder, R"(sweep: {factor: [2, 5]}
kernels: {k: &linked {file: [a.cu, b.cu], options: ["-DFACTOR={factor}"]}}
functions: {launch: *linked, put: {file: lib.so}}
buffers:
  x: {type: f32, count: 1, memory: pinned}
  expected: {type: f32, count: 1, fill: 3 * factor}
cases:
  kernel: {launch: k, grid: 1, block: 1, args: [x]}
  function: {call: launch, args: [x]}
  library: {call: put, args: [x, {f32: 3}, {i32: factor}]}
verify: {buffer: x, against: {buffer: expected}}
)");
}

TEST_CASE("an error status from a built library fails the point") {
  Workspace folder;
  folder.write("lib.cpp", "extern \"C\" int echo(int status) { return status; }\n");
  REQUIRE(folder.run_other({"g++", "-shared", "-fPIC", "lib.cpp", "-o", "lib.so"}).code == 0);
  const Finished done = folder.run_text(R"(sweep: {code: [0, 1]}
functions: {f: {file: lib.so, name: cudaError_t echo}}
steps: {call: f, args: [{i32: code}]}
measure: {samples: 3}
)");
  CHECK(folder.query("SELECT status FROM test ORDER BY code") == "ok\nfailed");
  CHECK_HAS(done.out, "in 'echo', CUDA gave an error: invalid argument (code 1)");
}

}  // namespace
}  // namespace runner::test
