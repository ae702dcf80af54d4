// The user's kernels and functions on a real GPU.
#include "tests/gpu/ran.hpp"
#include "tests/support/workspace.hpp"

namespace runner::test {
namespace {

// With the first, NVRTC compiles a source; with the second, nvcc has to.
constexpr std::array<const char*, 2> preambles{"// nothing", "#include <vector>"};

TEST_CASE("every kind of argument reaches a kernel") {
  for (const char* preamble : preambles) {
    const Ran ran(replaced(R"(kernels:
  k:
    name: ns::take
    template: [double, 3]
    source: |
      PREAMBLE
      #include <cuda_fp16.h>
      struct Pair { char c; double d; };
      struct Big { int n; Pair pair; const float* p; float w[3]; };
      enum Mode { slow, fast };
      namespace ns { namespace {
      template <class T, int K>
      __global__ void take(T* out, short s, unsigned long long u, __half h, bool b, Mode m, Big big, float4 v, int* none) {
        T all[] = {T(K), T(s), T(u >> 40), T(float(h)), T(b), T(m), T(big.n), T(big.pair.c), big.pair.d, big.p[0],
                   big.w[2], v.w, T(none == nullptr)};
        for (int i = 0; i < 13; ++i) out[i] = all[i];
      } } }
buffers:
  out: {type: f64, count: 13}
  x: {type: f32, count: 4, fill: {each: 10 * i}, memory: write_combined}
steps:
  launch: k
  grid: 1
  block: 1
  args: [out, -2, 5 << 40, 1.5, true, 1, [{i32: 7}, [{i8: 8}, {f64: 9.5}], {ptr: x + 2}, {f32: [1, 2, 3]}], {f32: [0, 0, 0, 4]}, 0]
)",
                           "PREAMBLE", preamble));
    CHECK((ran.read<double>("out") == std::vector<double>{3, -2, 5, 1.5, 1, 1, 7, 8, 9.5, 20, 3, 4, 1}));
  }
}

TEST_CASE("kernels of one file share their variables and each point starts from the file's values") {
  for (const char* preamble : preambles) {
    const std::string text = replaced(R"(kernels:
  bump:
    source: &source |
      PREAMBLE
      static __constant__ float weights[3];
      namespace ns { __device__ int table[2]; }
      __device__ const int* where;
      __device__ int counter = 5;
      __global__ void bump() { counter += 1; }
      __global__ void show(float* out) { out[0] = counter; out[1] = weights[1]; out[2] = ns::table[1]; out[3] = *where; }
    symbols: {weights: [0.25, 0.5, 0.25], ns::table: from, where: from + 1}
  show: {source: *source}
buffers:
  out: {type: f32, count: 4}
  from: {type: i32, count: 2, fill: {each: 3 + i}}
steps: [{launch: bump, grid: 1, block: 1}, {launch: show, grid: 1, block: 1, args: [out]}]
)",
                                      "PREAMBLE", preamble);
    CHECK((Ran(text, 3).read<float>("out") == std::vector<float>{8, 0.5, 4, 4}));
    CHECK(Ran(text, 1).read<float>("out")[0] == 6);
  }
}

TEST_CASE("a launch has its cluster and its 96 KB of shared memory and can be cooperative") {
  const Ran ran(R"(kernels:
  clustered:
    source: |
      __global__ void clustered(unsigned* out) {
        extern __shared__ unsigned room[];
        asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(room[23999]));
        out[0] = room[23999];
      }
  together:
    source: |
      #include <cooperative_groups.h>
      __global__ void together(unsigned* out) {
        atomicAdd(out + 1, 1);
        cooperative_groups::this_grid().sync();
        if (blockIdx.x == 0) out[2] = out[1];
      }
buffers: {out: {type: u32, count: 3}}
steps:
  - {launch: clustered, grid: [4, 2], cluster: [2, 2], block: 1, shared: 96KB, args: [out]}
  - {launch: together, grid: 100, block: 1, cooperative: true, args: [out]}
)");
  CHECK((ran.read<unsigned>("out") == std::vector<unsigned>{4, 100, 100}));
}

TEST_CASE("a variant that is wrong or crashes or never ends or doesn't compile takes no other along") {
  Workspace folder;
  folder.write("k.cu", R"(template <int V> __global__ void k(int* out) {
  static_assert(V != 4, "four is unlucky");
  if (V == 2) out[1ULL << 42] = 1;
  for (long long start = clock64(); V == 3 && clock64() - start < 15000000000LL;) {}
  if (V != 1) out[threadIdx.x] = threadIdx.x + 1;
})");
  const Finished done = folder.run_text(R"(sweep: {v: [0, 1, 2, 3, 4, 5], block: [32, 2048]}
kernels: {k: {file: k.cu, template: [v]}}
buffers: {out: {type: i32, count: 32}}
steps: {launch: k, grid: 1, block: block, args: [out]}
baseline: {v: 0}
verify: out
measure: {timeout: 2s}
)");
  CHECK(done.code == 1);
  CHECK(folder.query("SELECT group_concat(status, ' '), count(median_us) FROM test WHERE block = 32") ==
        "ok wrong crashed timeout failed ok|2");
  CHECK(folder.query("SELECT status FROM test WHERE block = 2048 AND v = 5") == "skipped");
  CHECK_HAS(done.out, "out[0] is 0, but 'out' at v=0, block=32 has 1; 32 of 32 elements differ");
  CHECK_HAS(done.out, "four is unlucky");
}

TEST_CASE("what check reads from a cubin is what the driver reports") {
  Workspace folder;
  folder.write("k.cu", R"(__global__ void __launch_bounds__(1024) k(float* x) {
  __shared__ float tile[ROOM];
  float kept[80];
  for (int i = 0; i < 80; ++i) kept[i] = x[i * 32 + threadIdx.x];
  tile[threadIdx.x % ROOM] = x[0];
  __syncthreads();
  for (int i = 0; i < 80; ++i) x[i * 32 + threadIdx.x] = kept[79 - i] * tile[i % ROOM];
})");
  const std::string text = R"(sweep: {room: [1, 9000], block: [32, 96, 512], shared: [0, 50KB]}
kernels: {k: {file: k.cu, defines: {ROOM: room}}}
buffers: {x: {type: f32, count: 4096}}
steps: {launch: k, grid: 1, block: block, shared: shared, args: [x]}
measure: {samples: 1, trace: false}
)";
  folder.run_text(text);
  folder.predict(text);
  const std::string rows =
      "SELECT params, code_hash, registers, shared_bytes, local_bytes, spill_bytes, occupancy FROM kernels"
      " JOIN results USING (point_id) WHERE status = 'ok' OR predicted GROUP BY params, predicted HAVING predicted = ";
  CHECK(folder.query(rows + "0") == folder.query(rows + "1"));
  CHECK(folder.query("SELECT count(*), min(spill_bytes) > 0, min(registers) FROM kernels") == "24|1|64");
}

TEST_CASE("functions call Thrust and CUB and their kernels show in the trace") {
  Workspace folder;
  folder.write("sums.cu", R"(#include <cub/device/device_reduce.cuh>
#include <numeric>
#include <thrust/execution_policy.h>
#include <thrust/sequence.h>
static size_t room = 0;
void set_up(size_t bytes) { room = bytes; }
cudaError_t sum_gpu(int* x, int* sum, void* scratch, int n, cudaStream_t stream) {
  thrust::sequence(thrust::cuda::par_nosync.on(stream), x, x + n);
  size_t bytes = room;
  return cub::DeviceReduce::Sum(scratch, bytes, x, sum, n, stream);
}
)");
  const Finished done = folder.run_text(R"(functions:
  set_up: {file: sums.cu}
  sum_gpu: {file: sums.cu}
buffers:
  x: {type: i32, count: 1000}
  scratch: {bytes: 1MB}
  sum: {type: i32, count: 1}
  known: {type: i64, count: 1, fill: 499500}
streams: {s: {non_blocking: true}}
setup: {call: set_up, args: [1MB]}
cases:
  direct: &call {call: sum_gpu, args: [x, sum, scratch, 1000, s]}
  captured: {graph: *call, stream: s}
measure: {clock: gpu, warmup: 0}
verify: {buffer: sum, against: {buffer: known}}
)");
  INFO(done.out, done.err);
  CHECK(done.code == 0);
  CHECK(folder.query("SELECT count(*), sum(name LIKE '%Reduce%'), max(stream) FROM operations") == "4|2|s");
  CHECK(folder.number("SELECT min(median_us) FROM test") > 2);
}

TEST_CASE("a function that fails has no time") {
  Workspace folder;
  folder.write("f.cu", R"(#include <cstdlib>
#include <stdexcept>
__global__ void k() {}
cudaError_t f(int how) {
  if (how == 1) throw std::runtime_error("no luck");
  if (how == 2) k<<<1, 5000>>>();
  if (how == 3) std::exit(7);
  return how == 4 ? cudaErrorInvalidValue : cudaSuccess;
})");
  folder.run_text("sweep: {how: [0, 1, 2, 3, 4]}\nfunctions: {f: {file: f.cu}}\nsteps: {call: f, args: [how]}\n");
  CHECK(folder.query("SELECT group_concat(status, ' ') FROM test") == "ok failed failed crashed failed");
  CHECK(folder.query("SELECT error FROM test WHERE how = 1") == "in 'f', it threw an exception: no luck");
}

TEST_CASE("a cubin and PTX run as their source does") {
  Workspace folder;
  folder.write(
      "k.cu",
      "__constant__ float w[2];\nextern \"C\" __global__ void k(float* x, float a, int n) { x[0] = a * n + w[1]; }\n");
  REQUIRE(folder.run_other({nvcc_path(), "-cubin", "-arch=native", "k.cu"}).code == 0);
  REQUIRE(folder.run_other({nvcc_path(), "-ptx", "k.cu"}).code == 0);
  const Finished done = folder.run_text(R"(kernels:
  ptx: {file: k.ptx, name: k, symbols: {w: [1, 0.5]}}
  cubin: {file: k.cubin, name: k, symbols: {w: [1, 0.5]}}
buffers: {x: {type: f32, count: 1}, known: {type: f32, count: 1, fill: -5.5}}
cases:
  a: {launch: ptx, grid: 1, block: 1, args: [x, 2, -3]}
  b: {launch: cubin, grid: 1, block: 1, args: [x, {f32: 2}, -3]}
verify: {buffer: x, against: {buffer: known}}
)");
  INFO(done.out, done.err);
  CHECK(folder.query("SELECT group_concat(status) FROM test") == "ok,ok");
}

TEST_CASE("a function sees the point's environment") {
  Workspace folder;
  const Finished done = folder.run_text(R"(sweep: {v: [3, 4]}
process: {env: {V: v}}
functions: {f: {source: "#include <cstdlib>\nvoid f(int* x) { *x = atoi(getenv(\"V\")); }"}}
buffers: {x: {type: i32, count: 1, memory: pageable}}
steps: {call: f, args: [x]}
verify: {buffer: x, against: {v: 3}}
)");
  CHECK_HAS(done.out, "x[0] is 4, but 'x' at v=3 has 3");
  CHECK(folder.query("SELECT group_concat(status) FROM test") == "ok,wrong");
}

}  // namespace
}  // namespace runner::test
