// Every sample does the same work, and nothing that one point sets reaches another.
#include <set>

#include "tests/gpu/holds.hpp"
#include "tests/support/experiments.hpp"

namespace runner::test {
namespace {

// Each kernel is slow only on the input that `setup` left, and changes that.
constexpr const char* draining =
    R"(__device__ void pause(long long cycles) { for (long long t = clock64(); clock64() - t < cycles;) {} }
__device__ int budget = 400000;
__managed__ int managed_budget = 400000;
__global__ void from_buffer(int* left) { pause(*left); *left = 0; }
__global__ void from_variable(int*) { pause(budget); budget = 0; }
__global__ void from_managed(int*) { pause(managed_budget); managed_budget = 0; }
__global__ void unaffected(int* left) { pause(400000); *left += 1; }
void by_function(int* left, cudaStream_t stream) { from_buffer<<<1, 1, 0, stream>>>(left); }
void by_function_variable(int* left, cudaStream_t stream) { from_variable<<<1, 1, 0, stream>>>(left); }
)";

TEST_CASE("steps that change their own input are measured from fresh state") {
  Workspace folder;
  folder.write("d.cu", draining);
  check_holds(folder,
              R"(sweep: {which: [from_buffer, from_variable, from_managed, unaffected], memory: [device, mapped]}
kernels: {k: {file: d.cu, name: which}}
buffers: {left: {type: i32, count: 1, fill: 400000, memory: memory}}
steps: {launch: k, grid: 1, block: 1, args: [left]}
measure: {clock: gpu, max_time: 50ms}
expect: time > 150us
)");
  CHECK(folder.query("SELECT group_concat(DISTINCT state) FROM results WHERE params NOT LIKE '%unaffected%'") ==
        "fresh");
  CHECK(folder.query("SELECT group_concat(DISTINCT state) FROM results WHERE params LIKE '%unaffected%'") == "kept");
  CHECK(points_with(folder, "state_drift") == 6);
  CHECK(folder.number("SELECT min(end_us - start_us) FROM operations") > 150);
}

TEST_CASE("so are functions and graphs") {
  Workspace folder;
  folder.write("d.cu", draining);
  check_holds(folder, R"(sweep: {which: [by_function, by_function_variable]}
functions: {f: {file: d.cu, name: which}}
buffers: {left: {type: i32, count: 1, fill: 400000}}
streams: [s]
cases:
  plain: {call: f, args: [left, s]}
  captured: {graph: {call: f, args: [left, s]}, stream: s}
measure: {max_time: 50ms}
expect: time > 150us
)");
  CHECK(points_with(folder, "state_drift") == 4);
}

TEST_CASE("so are buffers that are too large to copy") {
  Workspace folder;
  folder.write("d.cu", draining);
  check_holds(folder, R"(sweep: {which: [from_buffer, unaffected], by_setup: [false, true]}
kernels: {k: {file: d.cu, name: which}}
buffers: {left: {type: i32, count: gpu.memory_bytes // 7, fill: 0 if by_setup else 400000}, first: {type: i32, count: 1, fill: 400000}}
setup: {copy: first, to: left, if: by_setup}
steps: {launch: k, grid: 1, block: 1, args: [left]}
measure: {clock: gpu, max_time: 50ms, timeout: 10s}
expect: time > 150us
)");
  CHECK(points_with(folder, "state_drift") == 2);
}

TEST_CASE("drift counts in an elapsed time that is a small part of the point's") {
  Workspace folder;
  folder.write("d.cu", draining);
  check_holds(folder, R"(kernels: {from_buffer: {file: d.cu}}
buffers: {left: {type: i32, count: 1, fill: 400000}}
events: [a, b]
steps:
  - {launch: spin, grid: 1, block: 1, args: [10ms]}
  - {record: a}
  - {launch: from_buffer, grid: 1, block: 1, args: [left]}
  - {record: b}
  - {elapsed: part, from: a, to: b}
measure: {max_time: 50ms}
expect: part > 150us
)");
  CHECK_HAS(folder.query("SELECT message FROM findings WHERE code = 'state_drift'"), "From fresh data 'part' takes");
}

TEST_CASE("kept and fresh state can be asked for") {
  Workspace folder;
  folder.write("d.cu", draining);
  check_holds(folder, R"(sweep: {start: [kept, fresh]}
kernels: {from_buffer: {file: d.cu}}
buffers: {left: {type: i32, count: 1, fill: 400000}}
steps: {launch: from_buffer, grid: 1, block: 1, args: [left]}
measure: {clock: gpu, max_time: 50ms, state: start}
expect: (time > 150us) == (start == 'fresh')
)");
  CHECK(points_with(folder, "state_drift") == 0);
}

TEST_CASE("managed pages are timed where they settle unless state is fresh") {
  Workspace folder;
  check_holds(folder, R"(sweep: {start: [auto, fresh]}
buffers: {x: {type: f32, count: 2**22, memory: managed, fill: 1}}
steps: {launch: scale, threads: 2**22, block: 256, args: [x, x, 2**22, 1.0]}
measure: {max_time: 100ms, state: start}
baseline: {start: fresh}
expect: {that: speedup > 5, if: start == 'auto'}
)");
  CHECK(folder.query(
            "SELECT count(*) FROM findings WHERE code = 'state_drift' AND message LIKE '%the first pass takes%'") ==
        "1");
}

TEST_CASE("what a function sets for the device or the process reaches no other point") {
  Workspace folder;
  folder.write("s.cu", R"(#include <cfenv>
#include <cstdlib>
#include <stdexcept>
#include <string>
size_t limit(cudaLimit which) { size_t value = 0; cudaDeviceGetLimit(&value, which); return value; }
void meddle(int how) {
  static int calls;
  if (calls++ > 0) throw std::runtime_error("a static variable is left");
  if (limit(cudaLimitPersistingL2CacheSize) == 0 || limit(cudaLimitStackSize) >= 4096) throw std::runtime_error("a limit is left");
  if (getenv("MEDDLED") || fegetround() != FE_TONEAREST) throw std::runtime_error("a setting of the process is left");
  if (how == 0) cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0);
  if (how == 1) cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  if (how == 2) setenv("MEDDLED", "1", 1);
  if (how == 3) fesetround(FE_UPWARD);
})");
  check_holds(folder, R"(sweep: {how: [0, 1, 2, 3], trial: [1, 2]}
functions: {meddle: {file: s.cu}}
setup: {call: meddle, args: [how]}
steps: {launch: empty, grid: 1, block: 1}
measure: {samples: 3}
)");
}

TEST_CASE("data that one point keeps in L2 speeds up that point alone") {
  Workspace folder;
  folder.write("p.cu", R"(void persist(float* data, size_t bytes, cudaStream_t stream) {
  cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, bytes * 3 / 2);
  cudaStreamAttrValue window{};
  window.accessPolicyWindow = {data, bytes, 1, cudaAccessPropertyPersisting, cudaAccessPropertyNormal};
  cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &window);
}
__global__ void scan(const uint4* data, int count, unsigned* never) {
  unsigned bits = 0;
  for (int i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256) bits |= data[i].x | data[i].w;
  if (bits == 12345) *never = bits;
})");
  check_holds(folder, R"(sweep: {persists: [false, true], trial: [1, 2, 3]}
let: {size: gpu.l2_bytes // 3 // 16 * 16}
functions: {persist: {file: p.cu}}
kernels: {scan: {file: p.cu}}
buffers: {data: {bytes: size, fill: 0}, never: {type: u32, count: 1}}
streams: [s]
setup: {call: persist, args: [data, size, s], if: persists}
steps: {launch: scan, grid: 8 * gpu.sms, block: 256, args: [data, size // 16, never], stream: s}
baseline: {persists: false}
measure: {clock: gpu, max_time: 50ms}
expect: {that: speedup > 1.04, if: persists}
)");
}

TEST_CASE("a function built with -Ofast flushes denormals at its own points alone") {
  check_holds(R"(sweep: {trial: [1, 2, 3]}
functions:
  fast: {name: f, options: [-Ofast], source: "void f(float* x) { x[0] = 1; }"}
  exact: {name: f, source: "void f(float* x) { volatile float tiny = 1e-40f; x[0] = tiny * 2 > 0; }"}
buffers: {x: {type: f32, count: 1, memory: pageable}, one: {type: f32, count: 1, fill: 1}}
cases: {fast: {call: fast, args: [x]}, exact: {call: exact, args: [x]}}
verify: {buffer: x, against: {buffer: one}}
measure: {samples: 3}
)");
}

TEST_CASE("points run after a function has leaked all device memory") {
  Workspace folder;
  folder.run_text(R"(sweep: {trial: [1, 2]}
functions:
  leak: {source: "#include <cuda_runtime.h>\ncudaError_t leak() { void* p; return cudaMalloc(&p, size_t(1) << 31); }"}
buffers: {x: {bytes: 4GiB}}
cases: {leaks: {call: leak}, needs_memory: {set: x}}
measure: {samples: 500}
)");
  CHECK(folder.query("SELECT sum(status = 'ok'), count(*) FROM test WHERE case_name = 'needs_memory'") == "2|2");
  CHECK(folder.query("SELECT count(median_us) FROM test WHERE case_name = 'leaks'") == "0");
}

TEST_CASE("points whose functions leave nothing behind share a worker") {
  Workspace folder;
  check_holds(folder, R"(sweep: {n: [1, 2, 3, 4, 5, 6, 7, 8]}
functions:
  note: {source: "#include <fstream>\n#include <unistd.h>\nvoid note() { std::ofstream(\"workers\", std::ios::app) << getpid() << '\\n'; }"}
  work: {source: "__global__ void k(int) {} void work(int n, cudaStream_t s) { k<<<1, 1, 0, s>>>(n); }"}
  later: {source: "void later() {}"}
streams: [s]
setup: {call: note}
steps: [{call: work, args: [n, s]}, {callback: later, stream: s}]
measure: {samples: 3}
)");
  const Words workers = split(folder.read("workers"), "\n");
  CHECK(std::set(workers.begin(), workers.end()).size() == 1);
}

}  // namespace
}  // namespace runner::test
