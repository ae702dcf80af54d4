// The clock covers the work, and only the work.
#include "tests/gpu/holds.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

// `stray` ignores the stream that it is given, unless `where` is 3.
constexpr const char* straying = R"(__global__ void slow() { for (long long t = clock64(); clock64() - t < 600000;) {} }
void stray(int where, cudaStream_t given) {
  static cudaStream_t own;
  if (!own) cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
  cudaStream_t streams[] = {cudaStreamLegacy, cudaStreamPerThread, own, given};
  slow<<<1, 1, 0, streams[where]>>>();
})";

constexpr const char* strays = R"(sweep: {where_to: [0, 1, 2, 3]}
functions: {stray: {file: s.cu}}
streams: {s: {non_blocking: true}}
)";

TEST_CASE("a reference takes about as long as a copy like it") {
  Workspace folder;
  check_holds(folder, R"(sweep: {memory: [pinned, pageable]}
buffers: {host: {bytes: 16MiB, memory: memory}, device: {bytes: 16MiB}}
cases:
  upload: {copy: host, to: device}
  download: {copy: device, to: host}
  launch: {launch: empty, grid: 1, block: 1}
measure: {max_time: 50ms}
expect: [time > 0]
)");
  CHECK(folder.number("SELECT count(*) FROM results AS p JOIN runner_references AS r USING (point_id)"
                      " WHERE max(copying_us, r.median_us) / p.median_us BETWEEN 0.5 AND 2") == 6);
}

TEST_CASE("the gpu clock covers a function's work in any stream") {
  Workspace folder;
  folder.write("s.cu", straying);
  check_holds(folder, std::string(strays) + R"(steps: {call: stray, args: [where_to, s]}
measure: {clock: gpu, max_time: 50ms}
baseline: {where_to: 3}
expect: [time > 200us, 0.95 < speedup < 1.05]
)");
}

TEST_CASE("work that escapes an elapsed time or a mark or a graph fails its point") {
  for (const char* rest :
       {"events: [a, b]\nmeasure: {clock: t, samples: 6}\nsteps: [{record: a, stream: s}, {call: stray, args: "
        "[where_to, s]}, {record: b, stream: s}, {elapsed: t, from: a, to: b}]",
        "measure: {clock: t, samples: 6}\nsteps: [{call: stray, args: [where_to, s]}, {sync: s}, {mark: t}]",
        "measure: {samples: 6}\nsteps: {graph: {call: stray, args: [where_to, s]}, stream: s}"}) {
    Workspace folder;
    folder.write("s.cu", straying);
    const Finished done = folder.run_text(std::string(strays) + rest);
    INFO(rest, done.out, done.err);
    CHECK(folder.query("SELECT group_concat(status) FROM test") == "failed,failed,failed,ok");
    CHECK_HAS(folder.query("SELECT error FROM test WHERE where_to = 0"), "the kernel 'slow' in the default stream");
    CHECK_HAS(folder.query("SELECT error FROM test WHERE where_to = 2"), "a stream of its own");
  }
}

TEST_CASE("so does work that runs before an elapsed time starts and a host function in another stream") {
  Workspace folder;
  folder.write("s.cu", std::string(straying) + R"(
#include <unistd.h>
void sleeper(int where, cudaStream_t given) { cudaLaunchHostFunc(where == 3 ? given : cudaStreamPerThread, [](void*) { usleep(1000); }, nullptr); })");
  const Finished done = folder.run_text(R"(sweep: {which: [stray, sleeper], where_to: [0, 2, 3]}
functions: {f: {file: s.cu, name: which}}
streams: {s: {non_blocking: true}}
events: [a, b]
steps:
  - {launch: spin, grid: 1, block: 1, args: [2ms], stream: s}
  - {record: a, stream: s}
  - {call: f, args: [where_to, s]}
  - {record: b, stream: s}
  - {elapsed: t, from: a, to: b}
measure: {clock: t, samples: 6}
)");
  INFO(done.out, done.err);
  CHECK(folder.query("SELECT group_concat(status) FROM test") == "failed,failed,ok,failed,failed,ok");
  CHECK_HAS(done.out, "the clock 't' starts after that has begun");
}

TEST_CASE("a function that drops a failed status and so does nothing is doubtful") {
  Workspace folder;
  check_holds(folder, R"(sweep: {works: [false, true]}
functions: {f: {source: "#include <cuda_runtime.h>\nvoid f(float* x, bool works) { if (works) cudaMemsetAsync(x, 0, 4); }"}}
buffers: {x: {type: f32, count: 1}}
steps: {call: f, args: [x, works]}
)");
  CHECK(folder.query("SELECT params FROM results JOIN findings USING (point_id) WHERE code = 'no_work' AND doubtful") ==
        R"({"works":false})");
}

TEST_CASE("untimed writes before a pass aren't charged to it on a cold cache") {
  check_holds(R"(sweep: {refilled: [false, true]}
let: {count: gpu.l2_bytes // 24 // 256 * 256}
kernels: {k: {source: "__global__ void k(const uint4* x, int* never) { if (x[blockIdx.x * 256 + threadIdx.x].x == 1) *never = 1; }"}}
buffers: {x: {bytes: 16 * count, fill: 7, reset: refilled}, never: {type: i32, count: 1}}
steps: {launch: k, grid: count // 256, block: 256, args: [x, never]}
measure: {clock: gpu, max_time: 50ms}
baseline: {refilled: false}
expect: 0.95 < speedup < 1.05
)");
}

TEST_CASE("a status of failure from the driver or a library gives no time") {
  Workspace folder;
  folder.write("f.cpp", R"(#include <cublas_v2.h>
#include <cuda.h>
enum cufftResult_t { CUFFT_SUCCESS, CUFFT_INVALID_PLAN };
CUresult driver(bool fails) { return fails ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS; }
cublasStatus_t blas(bool fails) { return fails ? cublasSscal(nullptr, 1, nullptr, nullptr, 1) : CUBLAS_STATUS_SUCCESS; }
cufftResult_t fft(bool fails) { return fails ? CUFFT_INVALID_PLAN : CUFFT_SUCCESS; }
)");
  const Finished done = folder.run_text(R"(sweep: {which: [driver, blas, fft], fails: [false, true]}
functions: {f: {file: f.cpp, name: which, libraries: [cublas]}}
steps: {call: f, args: [fails]}
measure: {samples: 3}
)");
  INFO(done.out, done.err);
  CHECK(folder.query("SELECT group_concat(status) FROM test") == "ok,failed,ok,failed,ok,failed");
  CHECK_HAS(done.out, "in 'blas', cuBLAS gave an error: the library was not initialized (code 1)");
}

TEST_CASE("one launch on a cold cache takes as long as one of many over rotating buffers") {
  Workspace folder;
  folder.write("m.cu", R"(template <bool Reads, bool Writes>
__global__ void move(const uint4* from, uint4* to, int count) {
  unsigned bits = 0;
  for (int i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256) {
    const uint4 value = Reads ? from[i] : uint4{1, 2, 3, 4};
    if (Writes) to[i] = value;
    bits |= value.x | value.y | value.z | value.w;
  }
  if (bits == 12345) to->x = bits;
})");
  check_holds(folder, R"(sweep: {reads: [false, true], writes: [false, true], size: [16MiB, 64MiB], laps: [1, 16]}
where: reads or writes
kernels: {move: {file: m.cu, template: [reads, writes]}}
buffers: {from: {bytes: laps * size, fill: 7}, to: {bytes: laps * size}}
steps: {for: i, in: laps, do: {launch: move, grid: 16 * gpu.sms, block: 256, args: [from + i * size, to + i * size, size // 16]}}
measure: {clock: gpu, max_time: 50ms, cache: "'cold' if laps == 1 else 'warm'"}
expect: {that: "0.9 < time / at(time / laps, laps=16) < 1.2", if: laps == 1}
)");
}

TEST_CASE("a dirty cache charges a kernel that only reads for writes that it didn't make") {
  check_holds(R"(sweep: {start: [cold, dirty]}
let: {count: gpu.l2_bytes // 16}
kernels: {k: {source: "__global__ void k(const uint4* x, int* never) { if (x[blockIdx.x * 256 + threadIdx.x].x == 1) *never = 1; }"}}
buffers: {x: {bytes: 16 * count, fill: 7}, never: {type: i32, count: 1}}
steps: {launch: k, grid: count // 256, block: 256, args: [x, never]}
measure: {clock: gpu, max_time: 50ms, cache: start}
baseline: {start: dirty}
expect: {that: speedup > 1.1, if: start == 'cold'}
)");
}

TEST_CASE("a stream's priority holds in a graph that is captured from it") {
  check_holds(R"(sweep: {rank: [low, high]}
streams: {bulk: {non_blocking: true}, chain: {non_blocking: true, priority: rank}}
events: [begun, done]
cases:
  direct: &steps
    - {record: begun, stream: bulk}
    - {wait: begun, stream: chain}
    - {launch: spin, grid: 1, block: 512, args: [100us], stream: chain}
    - {launch: spin, grid: 8 * gpu.sms * gpu.max_threads_per_sm // 512, block: 512, args: [500us], stream: bulk}
    - {launch: spin, grid: 1, block: 512, args: [3ms], stream: chain}
    - {record: done, stream: chain}
    - {wait: done, stream: bulk}
  captured: {graph: *steps, stream: bulk}
baseline: {rank: low}
measure: {samples: 6}
expect: {that: speedup > 1.3, if: rank == 'high'}
)");
}

TEST_CASE("without a warm-up a kernel's first launch waits for the device as it is loaded") {
  check_holds(R"(sweep: {loading: [LAZY, EAGER], own: [false, true], trial: [1, 2]}
kernels: {mine: {source: "__global__ void mine() {}"}}
streams: {busy: {non_blocking: true}, other: {non_blocking: true}}
steps:
  - {launch: spin, grid: 1, block: 1, args: [30ms], stream: busy}
  - {launch: "'mine' if own else 'empty'", grid: 1, block: 1, stream: other}
  - {sync: other}
  - {mark: second_done}
process: {env: {CUDA_MODULE_LOADING: loading}}
measure: {warmup: 0, samples: 1}
expect: (second_done > 25ms) == (loading == 'LAZY')
)");
}

TEST_CASE("a time whose mean is far from its median is doubtful") {
  Workspace folder;
  check_holds(folder, R"(sweep: {every: [1, 5]}
functions:
  f: {source: "__global__ void k(int n) { for (long long t = clock64(); clock64() - t < n;) {} }\nvoid f(int every) { static int calls; k<<<1, 1>>>(++calls % every ? 20000 : 1000000); }"}
steps: {call: f, args: [every]}
measure: {clock: gpu, max_time: 100ms}
)");
  CHECK(folder.query("SELECT params, doubtful FROM results JOIN findings USING (point_id) WHERE code = 'two_modes'") ==
        R"({"every":5}|1)");
}

}  // namespace
}  // namespace runner::test
